import { resolvePostgres, resolveTools } from '#sandbox';

/** Fetches missing servers once, so that no test spends its time limit on a download. */
export default async function setUp(): Promise<void> {
  await resolveTools(
    [
      'etcd',
      'kube-apiserver',
      'kube-controller-manager',
      'kubectl',
      'redis',
      'helm',
      'kustomize',
      'prometheus',
    ],
    { onDownload: console.log },
  );
  await resolvePostgres(console.log);
}
