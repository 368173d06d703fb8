import type { Command, Option } from 'commander';
import type { Shell } from './shells.js';

/** Made from the commands as declared, so a script never lags behind them. */
export function completionScript(program: Command, shell: Shell): string {
  const help = program.createHelp();
  const commands = help.visibleCommands(program).map((command) => ({
    name: command.name(),
    description: command.summary() || command.description(),
    options: help.visibleOptions(command),
    choices: [
      ...command.commands.map((each) => each.name()),
      ...command.registeredArguments.flatMap((argument) => argument.argChoices ?? []),
    ],
  }));
  if (shell === 'fish') return commands.map(fishLines).join('');
  const preamble =
    shell === 'zsh' ? 'autoload -U +X compinit bashcompinit && compinit && bashcompinit\n' : '';
  return preamble + bashScript(commands);
}

interface Completable {
  name: string;
  description: string;
  options: Option[];
  choices: string[];
}

function flagsOf({ short, long }: Option): string[] {
  return [short, long].filter((flag) => flag !== undefined);
}

function bashScript(commands: Completable[]): string {
  const cases = commands.flatMap(({ name, options, choices }) => [
    // After a flag that takes a value there are its choices, or else the shell's own file names.
    ...options
      .filter((option) => option.required)
      .map((option) => {
        const patterns = flagsOf(option).map((flag) => `${name}:${flag}`);
        return `${patterns.join('|')}) words='${option.argChoices?.join(' ') ?? ''}' ;;`;
      }),
    `${name}:*) words='${[...choices, ...options.flatMap(flagsOf)].join(' ')}' ;;`,
  ]);
  return `_tranche() {
  local words=''
  if [ "$COMP_CWORD" -eq 1 ]; then
    words='${commands.map(({ name }) => name).join(' ')}'
  else
    case "\${COMP_WORDS[1]}:\${COMP_WORDS[COMP_CWORD - 1]}" in
      ${cases.join('\n      ')}
    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _tranche tranche
`;
}

function fishLines({ name, description, options, choices }: Completable): string {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const within = `-n '__fish_seen_subcommand_from ${name}'`;
  const lines = [
    [`-f -n __fish_use_subcommand -a ${name} -d ${quoted(description)}`],
    ...(choices.length > 0 ? [[within, `-f -a ${quoted(choices.join(' '))}`]] : []),
    ...options.map(({ short, long, required, argChoices, description }) => [
      within,
      short && `-s ${short.slice(1)}`,
      long && `-l ${long.slice(2)}`,
      argChoices ? `-x -a ${quoted(argChoices.join(' '))}` : required && '-r',
      `-d ${quoted(description)}`,
    ]),
  ];
  return lines.map((words) => `complete -c tranche ${words.filter(Boolean).join(' ')}\n`).join('');
}
