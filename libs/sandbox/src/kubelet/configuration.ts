import { KINDS, type KubeObject } from '#api';
import type { KubeClient } from '#kube';
import { allContainers, type Container, type Pod, type Reference } from './pod.js';

/** What keeps a Pod from its ConfigMaps and Secrets, in the kubelet's words. */
export interface MissingConfiguration {
  /** It holds up the whole Pod, and shows only in an Event. */
  mount?: string;
  /** By container. */
  environment?: Map<string, string>;
}

type Source = 'ConfigMap' | 'Secret';

interface Need extends Reference {
  kind: Source;
  keys?: string[];
}

export async function findMissingConfiguration(client: KubeClient, pod: Pod): Promise<MissingConfiguration> {
  const { namespace } = pod.metadata;
  const firstUnmet = async (needs: Need[], ofKey: (need: Need, key: string) => string): Promise<string> => {
    for (const need of needs.filter(({ optional }) => !optional)) {
      const { kind, name, keys } = need;
      const found = await client.get<KubeObject & { data?: object; binaryData?: object }>(KINDS[kind], {
        namespace,
        name,
      });
      if (!found) return `${kind.toLowerCase()} "${name}" not found`;
      const absent = keys?.find((key) => !Object.hasOwn({ ...found.data, ...found.binaryData }, key));
      if (absent) return ofKey(need, absent);
    }
    return '';
  };

  const environment = new Map<string, string>();
  for (const container of allContainers(pod)) {
    const unmet = await firstUnmet(
      environmentNeeds(container),
      ({ kind, name }, key) => `couldn't find key ${key} in ${kind} ${namespace}/${name}`,
    );
    if (unmet) environment.set(container.name, unmet);
  }

  const mounted = allContainers(pod).flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => name));
  for (const { name, configMap, secret } of pod.spec.volumes ?? []) {
    if (!mounted.includes(name)) continue;
    const keys = (configMap ?? secret)?.items?.map(({ key }) => key);
    const unmet = await firstUnmet(
      [
        ...needOf('ConfigMap', configMap, keys),
        ...needOf('Secret', secret && { ...secret, name: secret.secretName }, keys),
      ],
      (_need, key) =>
        configMap
          ? `configmap references non-existent config key: ${key}`
          : `references non-existent secret key: ${key}`,
    );
    if (unmet) return { environment, mount: `MountVolume.SetUp failed for volume "${name}" : ${unmet}` };
  }
  return { environment };
}

function environmentNeeds({ env = [], envFrom = [] }: Container): Need[] {
  return [
    ...envFrom.flatMap((from) => [
      ...needOf('ConfigMap', from.configMapRef),
      ...needOf('Secret', from.secretRef),
    ]),
    ...env.flatMap(({ valueFrom: { configMapKeyRef, secretKeyRef } = {} }) => [
      ...needOf('ConfigMap', configMapKeyRef, configMapKeyRef && [configMapKeyRef.key]),
      ...needOf('Secret', secretKeyRef, secretKeyRef && [secretKeyRef.key]),
    ]),
  ];
}

function needOf(kind: Source, reference: Reference | undefined, keys?: string[]): Need[] {
  return reference ? [{ ...reference, kind, keys }] : [];
}
