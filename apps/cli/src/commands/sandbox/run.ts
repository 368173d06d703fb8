import { readManifests } from '#manifests';
import { startPlayground } from '#sandbox';
import type { FileOptions } from '../../file-options.js';
import { inSandbox, keepRunning, say, sayStep } from './session.js';

export interface SandboxOptions extends Partial<FileOptions> {
  clusters: number;
  gateway: number;
  simulated: number;
  simulatedGateway: number;
  port?: number;
}

export async function run({ filename = [], recursive, ...size }: SandboxOptions): Promise<void> {
  const manifests = await readManifests(filename, { recursive });
  await inSandbox(async (sandbox) => {
    const playground = await startPlayground(sandbox, { ...size, onProgress: sayStep });
    if (manifests.length > 0) {
      await playground.hubCluster.apply(manifests.map(({ object }) => object));
      sayStep(`Applied ${filename.join(', ')}`);
    }
    say();
    await keepRunning(sandbox, playground);
  });
}
