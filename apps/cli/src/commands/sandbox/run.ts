import { readManifests } from '#manifests';
import { startPlayground } from '#sandbox';
import type { SandboxOptions } from './command.js';
import { inSandbox, keepRunning, say, sayStep } from './session.js';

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
