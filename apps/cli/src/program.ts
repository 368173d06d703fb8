import { readdirSync, readFileSync } from 'node:fs';
import { Command } from 'commander';
import { HELP, PROGRAM_FOOTER } from './help.js';
import { Subcommand } from './subcommand.js';

/** What `commands/<name>/command.ts` exports. It declares flags only; its action imports the work. */
interface CommandModule {
  register: (program: Command) => void;
}

export async function createProgram(): Promise<Command> {
  const program = new Command('tranche')
    .description('Roll out Kubernetes policies to a fleet, one wave at a time')
    .version(packageVersion(), '-V, --version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .configureHelp(HELP)
    .addHelpText('after', PROGRAM_FOOTER)
    .exitOverride();
  program.createCommand = (name) => new Subcommand(name);
  const folder = new URL('commands/', import.meta.url);
  const modules = await Promise.all(
    readdirSync(folder).map(
      (name) => import(new URL(`${name}/command.js`, folder).href) as Promise<CommandModule>,
    ),
  );
  for (const { register } of modules) register(program);
  return program;
}

function packageVersion(): string {
  const manifest = readFileSync(new URL('../../../package.json', import.meta.url), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}
