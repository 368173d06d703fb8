import { KINDS, LABELS } from '#api';
import { Informer } from '#kube';
import { cpuSeconds, NAMESPACE, peakMebibytes, type Rig } from './rig.js';

/** Creates the policies, and resolves when every root says Succeeded. */
export async function rollOut(rig: Pick<Rig, 'api'>, policies) {
  const { client } = rig.api;
  const roots = new Informer(client, KINDS.Policy, {
    namespace: NAMESPACE,
    labelSelector: `!${LABELS.rootPolicy}`,
  });
  await roots.start().synced;
  const succeeded = ({ metadata }) => roots.get(metadata)?.status?.rolloutStatus === 'Succeeded';
  const done = new Promise((resolve) =>
    roots.onChange(() => policies.every(succeeded) && resolve(undefined)),
  );
  const startedMs = performance.now();
  await Promise.all(policies.map((policy) => client.create(KINDS.Policy, policy)));
  await done;
  roots.stop();
  return (performance.now() - startedMs) / 1000;
}

export function timeHub(rig: Rig, policies) {
  rig.onReplica = () => undefined;
  return rig.withHub(async () => {
    const cpu = () => [rig.hub.service.pid, rig.api.service.pid].map((pid) => cpuSeconds(pid));
    const [writesBefore, cpuBefore] = [await rig.hubWrites(), cpu()];
    const seconds = await rollOut(rig, policies);
    const [hubCpu, serverCpu] = cpu().map((after, index) => after - cpuBefore[index]);
    const writes = ((await rig.hubWrites()).all - writesBefore.all) / (rig.names.length * policies.length);
    return { seconds, hubCpu, serverCpu, writes, peak: peakMebibytes(rig.hub.service.pid) };
  });
}
