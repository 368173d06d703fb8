import { KINDS } from '#api';
import { Database, DatabaseError, examineStore, type StoreFacts } from '#database';
import { listOf, plural } from '#planner/words';
import { usesGateway } from '#protocol/gateway';
import { ifAllowed } from '../../live-objects.js';
import { findStandstill } from '../../steering/standstill.js';
import { orElse, type Examination, type Finding } from './examination.js';

/** What a hub or a gateway takes at most. */
const CONNECTIONS_EACH = 7;
const HUB_LOG = "Check the hub's --database-url, and read its log.";

export async function checkDatabase(examination: Examination): Promise<Finding[]> {
  const { client, flags, nowMs } = examination;
  const standstill = await findStandstill(client, { nowMs: nowMs() });
  const told: Finding[] = standstill
    ? [{ status: 'problem', message: `${standstill}.`, remedy: 'It goes on by itself once that is mended.' }]
    : [];
  if (flags.databaseUrl) return [...told, ...(await askDatabase(flags.databaseUrl, examination))];
  return standstill ? told : [await fromHub(examination)];
}

async function fromHub({ hub, clusters }: Examination): Promise<Finding> {
  const dialling = (await clusters()).filter(usesGateway).map(({ metadata }) => metadata.name);
  if (hub?.usesDatabase && hub.readyReplicas > 0)
    return { status: 'ok', message: 'The hub is ready, so it reaches its database.' };
  if (!hub?.usesDatabase && dialling.length === 0)
    return { status: 'ok', message: 'No cluster uses a gateway, so none is needed.' };
  if (hub && !hub.usesDatabase) {
    return {
      status: 'problem',
      message: `The hub has none, and does no work while it finds ${listOf(dialling)} behind a gateway.`,
      remedy: "Set database.urlSecret in the hub chart's values.",
    };
  }
  return {
    status: 'skipped',
    message: 'No ready hub vouches for it.',
    remedy: 'Give its address as TRANCHE_DATABASE_URL.',
  };
}

async function askDatabase(url: string, { client }: Examination): Promise<Finding[]> {
  const system = await ifAllowed(client.get(KINDS.Namespace, { name: 'kube-system' }));
  const database = new Database(url, 'tranche-doctor');
  try {
    return judgeStore(await examineStore(database), system?.metadata.uid);
  } catch (error) {
    if (!(error instanceof DatabaseError)) throw error;
    const remedy = 'Check that it runs, and the address, password and CA.';
    return [{ status: 'problem', message: `Doctor ${error.message}`, remedy }];
  } finally {
    await database.close();
  }
}

/** @param hub The UID of `kube-system`, if the user may read it. */
export function judgeStore(facts: StoreFacts, hub: string | undefined): Finding[] {
  const { store, freeConnections, hubs, isStandby } = facts;
  const problem = (message: string, remedy: string): Finding[] => [{ status: 'problem', message, remedy }];
  if (isStandby) return problem('It is a standby, so it takes no writes.', "Give the primary's address.");
  if (!store?.hub) return problem('No hub has ever used it.', HUB_LOG);
  if (hub && store.hub !== hub)
    return problem('It belongs to another hub.', 'Check --context, or give this hub an empty database.');
  if (!store.isOpen) return problem('It has been restarted or restored, and no hub has checked it.', HUB_LOG);
  if (hubs === 0) return problem('No hub is connected to it.', HUB_LOG);
  return orElse(
    [
      freeConnections < CONNECTIONS_EACH && {
        status: 'warning',
        message: `It has room for ${plural(freeConnections, 'more connection')}, and a new hub or gateway takes ${CONNECTIONS_EACH}.`,
        remedy: 'Raise max_connections.',
      },
    ],
    'It answers, and a hub has checked it and is connected.',
  );
}
