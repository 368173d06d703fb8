import './waves.css';
import { useMemo, type CSSProperties, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { GridWave, RolloutDetail, Wave } from '#steering/rest';
import { isTakenBack } from '#steering/way-back';
import type { RolloutState } from '../hub/reducers.js';
import { rolloutLink } from '../links.js';
import { ApproveButton } from '../orders/order-buttons.js';
import { waveTimers } from '../rollout/timers.js';
import { Badge } from '../ui/badge.js';
import { counted } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { CHECK_LOOKS, CLUSTER_LOOKS, clusterLooks } from '../ui/looks.js';
import { Counts } from '../ui/progress.js';
import { Empty } from '../ui/states.js';
import { Countdown } from '../ui/time.js';
import { asTakenBack, Legend } from './cells.js';
import { ClusterGrid } from './cluster-grid.js';
import { pitchFor } from './layout.js';
import { waveLook } from './wave-look.js';

export function Waves({ rollout, grid }: RolloutState): ReactNode {
  const takenBack = isTakenBack(rollout);
  const cellsByWave = useMemo(
    () => new Map(grid?.waves.map((cells) => [cells.name, takenBack ? asTakenBack(cells) : cells])),
    [grid, takenBack],
  );
  const skipped = cellsByWave.get('');
  const pitch = pitchFor(rollout.summary.clusters);
  if (rollout.waves.length === 0 && !skipped) {
    return (
      <Empty icon="layers" title="No waves">
        They appear once this rollout has clusters to go to.
      </Empty>
    );
  }
  return (
    <section className="waves" aria-label="Waves">
      <ol>
        {rollout.waves.map((wave, index) => (
          <WaveCard
            key={wave.name}
            {...{ rollout, wave, pitch }}
            number={index + 1}
            cells={cellsByWave.get(wave.name)}
          />
        ))}
        {skipped && (
          <li className="card wave" style={sizeOf(skipped.clusters.length, pitch)}>
            <header>
              <h3>Offline or excepted</h3>
              <Badge look={CLUSTER_LOOKS.Skip} />
            </header>
            <ClusterGrid cells={skipped} pitch={pitch} />
          </li>
        )}
      </ol>
      <Legend takenBack={takenBack} />
    </section>
  );
}

/** Larger waves are wider, so that the cards of a row come out near the same height. */
function sizeOf(clusters: number, pitch: number): CSSProperties {
  const side = Math.sqrt(clusters);
  return { flexGrow: side, flexBasis: `max(15rem, ${Math.round(side * pitch * 1.1)}px)` };
}

interface WaveCardProps {
  rollout: RolloutDetail;
  wave: Wave;
  number: number;
  cells?: GridWave;
  pitch: number;
}

function WaveCard({ rollout, wave, number, cells, pitch }: WaveCardProps): ReactNode {
  const { name, state, summary, mandatory, approval, approvals } = wave;
  const takenBack = isTakenBack(rollout);
  const look = waveLook(wave, rollout);
  const traits = [
    counted(summary.clusters, 'cluster'),
    mandatory && 'mandatory',
    approval === 'Given' && 'approved',
  ];
  return (
    <li
      className="card wave"
      data-state={takenBack ? undefined : state}
      data-tone={look.tone}
      style={sizeOf(summary.clusters, pitch)}
    >
      <header>
        <span className="wave-number">{number}</span>
        <div>
          <h3>
            <Link href={rolloutLink(rollout, 'clusters', { wave: name })}>{name}</Link>
          </h3>
          <p className="muted small">{traits.filter(Boolean).join(' · ')}</p>
        </div>
        <Badge look={look} />
      </header>
      {cells && <ClusterGrid cells={cells} pitch={pitch} />}
      <footer>
        <Counts summary={summary} looks={clusterLooks(rollout)} />
        {approvals && (
          <p className="muted small">
            {approvals.by.length} of {approvals.needed} approvals
            {approvals.by.length > 0 && `: ${approvals.by.join(', ')}`}
          </p>
        )}
        <Gates rollout={rollout} wave={wave} />
        {summary.toApply > 0 && !takenBack && (
          <div className="wave-actions">
            <Link
              href={rolloutLink(rollout, 'changes', { wave: name })}
              aria-label={`Preview changes to ${name}`}
            >
              Preview changes
            </Link>
            <ApproveButton rollout={rollout} wave={name} />
          </div>
        )}
      </footer>
    </li>
  );
}

/** What stands between a wave and its passing. */
function Gates({ rollout, wave }: Pick<WaveCardProps, 'rollout' | 'wave'>): ReactNode {
  const timers = waveTimers(wave);
  const checks = rollout.checks.filter((check) => check.wave === wave.name);
  if (timers.length + checks.length === 0) return null;
  return (
    <ul className="gates">
      {timers.map(({ label, icon, endsAt }) => (
        <li key={label}>
          <Icon name={icon} />
          <span>{label}</span>
          <Countdown to={endsAt} />
        </li>
      ))}
      {checks.map(({ name, result }) => (
        <li key={`check ${name}`}>
          <Icon name="pulse" />
          <span>{name}</span>
          <Badge look={CHECK_LOOKS[result]} quiet />
        </li>
      ))}
    </ul>
  );
}
