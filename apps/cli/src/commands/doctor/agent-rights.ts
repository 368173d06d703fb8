import { sameJson, type Unstructured } from '#api';
import { objectKey } from '#kube';
import { listOf, plural } from '#planner/words';
import { usesGateway } from '#protocol/gateway';
import { AGENT_LABEL, agentAccess } from '../../membership/access.js';
import { orElse, type Examination, type Finding } from './examination.js';

/** Compares what the hub holds with what `tranche join` makes, in five lists whatever the fleet's size. */
export async function checkAgentRights({ client, clusters, ocmAgents }: Examination): Promise<Finding[]> {
  const keyOf = ({ kind, metadata }: Unstructured): string => `${kind} ${objectKey(metadata)}`;
  const lists = agentAccess('any').map(({ resource }) =>
    client.list<Unstructured>(resource, { labelSelector: AGENT_LABEL }),
  );
  const live = new Map((await Promise.all(lists)).flat().map((object) => [keyOf(object), object]));
  const isIntact = (wanted: Unstructured): boolean => {
    const found = live.get(keyOf(wanted));
    return (
      !!found && ['rules', 'roleRef', 'subjects'].every((field) => sameJson(found[field], wanted[field]))
    );
  };

  const onApiServer = (await clusters()).filter((cluster) => !usesGateway(cluster));
  const accepted = new Set(onApiServer.map(({ metadata }) => metadata.name));
  const joined = new Set([...live.values()].map(({ metadata }) => metadata.labels?.[AGENT_LABEL] ?? ''));
  const broken = [...joined].filter(
    (name) => accepted.has(name) && !agentAccess(name).every(({ object }) => isIntact(object)),
  );
  const leftOver = [...joined].filter((name) => !accepted.has(name));
  const ocm = await ocmAgents();
  const strangers = [...accepted].filter((name) => !joined.has(name) && !ocm.all.has(name));
  return orElse(
    [
      broken.length > 0 && {
        status: 'problem',
        message: `The account or roles of ${listOf(broken)} are not as tranche join makes them.`,
        remedy: 'Run tranche join for each again.',
      },
      leftOver.length > 0 && {
        status: 'warning',
        message: `A credential is still valid for ${listOf(leftOver)}, which the hub does not accept.`,
        remedy: 'Run tranche unjoin for each.',
      },
      strangers.length > 0 && {
        status: 'warning',
        message: `There is no credential from tranche join for ${listOf(strangers)}.`,
        remedy: 'Run tranche join for each, unless its agent signs in another way.',
      },
    ],
    `The roles of ${plural(joined.size, 'agent')} are as tranche join makes them.`,
  );
}
