import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ClusterPolicy, TemplateReport } from '#steering/rest';
import { rolloutLink } from '../links.js';
import { Badge } from '../ui/badge.js';
import { ObjectDiff } from '../ui/diff.js';
import { counted } from '../ui/format.js';
import { CLUSTER_LOOKS, COMPLIANCE_LOOKS, HEALTH_LOOKS } from '../ui/looks.js';
import { Outlook } from '../ui/outlook.js';
import { Clock } from '../ui/time.js';

export function PolicyCard({ policy }: { policy: ClusterPolicy }): ReactNode {
  const {
    namespace,
    name,
    rollout,
    wave,
    rolloutStatus,
    compliant = 'Unknown',
    remediation,
    templates,
    preview,
  } = policy;
  // A waiting replica's violations are in its preview.
  const isPreviewed = policy.waiting && preview !== undefined;
  return (
    <section className="card policy" aria-label={`${namespace}/${name}`}>
      <header className="card-header">
        <div className="inline">
          <h2>
            <Link href={rolloutLink({ namespace, name: rollout })}>{name}</Link>
          </h2>
          <span className="muted small">{wave ? `${namespace} · wave ${wave}` : namespace}</span>
        </div>
        <div className="inline">
          {remediation && <span className="tag">{remediation}</span>}
          {rolloutStatus && <Badge look={CLUSTER_LOOKS[rolloutStatus]} />}
          <Badge look={COMPLIANCE_LOOKS[compliant]} />
          {policy.health && <Badge look={HEALTH_LOOKS[policy.health]} />}
        </div>
      </header>
      <dl className="reasons">
        <dt>Why it applies</dt>
        <dd>{policy.whyPlaced}</dd>
        <dt>Remediation</dt>
        <dd>{policy.whyRemediation}</dd>
        {policy.healthMessage && (
          <>
            <dt>Health</dt>
            <dd>{policy.healthMessage}</dd>
          </>
        )}
      </dl>
      <ul className="templates">
        {templates.map((template, index) => (
          <Template key={index} {...template} diffs={isPreviewed ? [] : template.diffs} />
        ))}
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

function Template({ name, compliant, message, objects, history, diffs }: TemplateReport): ReactNode {
  return (
    <li>
      <div className="inline">
        <h3>{name}</h3>
        <Badge look={COMPLIANCE_LOOKS[compliant ?? 'Unknown']} quiet />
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
