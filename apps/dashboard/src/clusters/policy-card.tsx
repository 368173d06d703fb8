import type { ReactNode } from 'react';
import type { ClusterPolicy, TemplateReport } from '#steering/rest';
import { rolloutLink } from '../links.js';
import { Badge } from '../ui/badge.js';
import { ObjectDiff } from '../ui/diff.js';
import { counted } from '../ui/format.js';
import { LinkIfAllowed } from '../ui/link.js';
import { aged, CLUSTER_LOOKS, COMPLIANCE_LOOKS, HEALTH_LOOKS, type Look } from '../ui/looks.js';
import { Outlook } from '../ui/outlook.js';
import { Clock } from '../ui/time.js';
import { FINDING_LOOKS } from './looks.js';
import { PolicyFacts } from './policy-facts.js';

const NEEDS_PERSON: Look = { label: 'Needs a person', tone: 'warn', icon: 'person' };
const ROLLED_BACK: Look = { label: 'Rolled back', tone: 'bad', icon: 'back' };

export function PolicyCard({ policy }: { policy: ClusterPolicy }): ReactNode {
  const { namespace, name, rollout, wave, compliant, templates, preview, leftovers, old } = policy;
  // A waiting replica's violations are in its preview.
  const isPreviewed = policy.waiting && preview !== undefined;
  const reports = templates.map((template, index) => (
    <Template key={index} {...template} old={old} diffs={isPreviewed ? [] : template.diffs} />
  ));
  return (
    <section className="card policy" aria-label={`${namespace}/${name}`}>
      <header className="card-header">
        <div className="inline">
          <h2>
            <LinkIfAllowed href={rolloutLink({ namespace, name: rollout })}>{name}</LinkIfAllowed>
          </h2>
          <span className="muted small">{wave ? `${namespace} · wave ${wave}` : namespace}</span>
        </div>
        <div className="inline">
          {looksOf(policy).map((look) => (
            <Badge key={look.label} look={look} />
          ))}
        </div>
      </header>
      <PolicyFacts policy={policy} />
      <ul className="templates">
        {leftovers.length > 0 && (
          <li>
            <h3>Leftovers: what an undo left alone</h3>
            {leftovers.map(({ object, ...shown }, index) => (
              <ObjectDiff key={index} title={object} tone="warn" {...shown} />
            ))}
          </li>
        )}
        {compliant === 'Compliant' && reports.length > 0 ? (
          <li>
            <details>
              <summary>{counted(reports.length, 'template')}</summary>
              <ul className="templates">{reports}</ul>
            </details>
          </li>
        ) : (
          reports
        )}
        {preview && (
          <li>
            <h3>At its release: {preview.summary}</h3>
            <Outlook changes={preview.changes} notes={preview.notes} />
          </li>
        )}
      </ul>
    </section>
  );
}

/** A rollout's Succeeded is history, and beside a later violation it would read as a contradiction. */
function looksOf(policy: ClusterPolicy): Look[] {
  const { waitsFor, rolledBack, exception, rolloutStatus, compliant = 'Unknown', health, old } = policy;
  const place = rolloutStatus && rolloutStatus !== 'Succeeded' && CLUSTER_LOOKS[rolloutStatus];
  return [
    waitsFor?.needsPerson && NEEDS_PERSON,
    rolledBack && ROLLED_BACK,
    exception ? FINDING_LOOKS.Excepted : place,
    aged(COMPLIANCE_LOOKS[compliant], old),
    health && aged(HEALTH_LOOKS[health], old),
  ].flatMap((look) => look || []);
}

function Template(props: TemplateReport & { old: boolean }): ReactNode {
  const { name, compliant, message, objects, history, diffs, old } = props;
  return (
    <li>
      <div className="inline">
        <h3>{name}</h3>
        <Badge look={aged(COMPLIANCE_LOOKS[compliant ?? 'Unknown'], old)} quiet />
        {objects !== undefined && <span className="muted small">{counted(objects, 'object')}</span>}
      </div>
      {message && <p className={compliant === 'NonCompliant' ? 'violation' : 'muted'}>{message}</p>}
      {diffs.map(({ object, ...shown }, index) => (
        <ObjectDiff key={index} title={object} {...shown} />
      ))}
      {history.length > 0 && (
        <details>
          <summary>History ({history.length})</summary>
          <ol className="history">
            {history.map((entry, index) => (
              <li key={index}>
                {entry.at && <Clock at={entry.at} />}
                <span>{entry.message}</span>
              </li>
            ))}
          </ol>
        </details>
      )}
    </li>
  );
}
