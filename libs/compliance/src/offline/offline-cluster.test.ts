import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { core, withoutNamespace } from '../../test/builders.js';
import { OfflineCluster } from './offline-cluster.js';

const mouse = core('Mouse', 'jerry', '{apiVersion: zoo.example/v1}');
const definition = {
  ...core('CustomResourceDefinition', 'mice.zoo.example', '{apiVersion: apiextensions.k8s.io/v1}'),
  spec: {
    group: 'zoo.example',
    scope: 'Cluster',
    names: { kind: 'Mouse', plural: 'mice' },
    versions: [
      { name: 'v1', served: true },
      { name: 'v0', served: false },
    ],
  },
};

it('serves the kinds of the CRDs among its objects, wherever they stand', async () => {
  const cluster = new OfflineCluster([mouse, definition]);
  const resource = await cluster.resolve('zoo.example/v1', 'Mouse');
  expect(resource).toMatchObject({ plural: 'mice', namespaced: false });
  expect(await cluster.get(resource, 'jerry')).toEqual(withoutNamespace(mouse));
  expect(await cluster.resolve('zoo.example/v0', 'Mouse')).toBeUndefined();
});

it('sets aside objects of other kinds', () => {
  expect(new OfflineCluster([mouse]).unserved).toEqual([mouse]);
});

it('has the namespaces of its objects, and default', async () => {
  const cluster = new OfflineCluster([withoutNamespace(core('Pod', 'a'))], 'web');
  expect((await cluster.list(KINDS.Namespace)).map(({ metadata }) => metadata.name)).toEqual([
    'default',
    'web',
  ]);
});
