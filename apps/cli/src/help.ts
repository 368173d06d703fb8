// The one shape of every `--help`: usage, summary, arguments, own flags, common flags, exit codes, examples.
import { Help, type Command, type HelpConfiguration, type Option } from 'commander';

/** The headings of `tranche --help`, in order. */
export const COMMAND_GROUPS = [
  'Look at rollouts:',
  'Steer a rollout:',
  'Work with files:',
  'Run and install:',
];

/** Flags that many commands take. They come last, in this order. */
const COMMON_FLAGS = ['namespace', 'all-namespaces', 'output', 'kubeconfig', 'context', 'log-level', 'help'];

const rankOf = (option: Option): number => COMMON_FLAGS.indexOf(option.name());

export const HELP: HelpConfiguration = {
  subcommandTerm: (command) => command.name(),

  visibleCommands(command: Command): Command[] {
    const rank = (each: Command): number => COMMAND_GROUPS.indexOf(each.helpGroup());
    return Help.prototype.visibleCommands
      .call(this, command)
      .filter((each) => each.name() !== 'help')
      .toSorted((a, b) => rank(a) - rank(b) || a.name().localeCompare(b.name()));
  },

  visibleOptions(command: Command): Option[] {
    return Help.prototype.visibleOptions
      .call(this, command)
      .toSorted((a, b) => Number(b.mandatory) - Number(a.mandatory) || rankOf(a) - rankOf(b));
  },

  // Commander would order the groups as they were declared.
  groupItems: (_declared, visible, groupOf) => Help.prototype.groupItems(visible, visible, groupOf),

  // A flag with no short form lines up with the long forms of the others.
  optionTerm: ({ flags, short }) => (short ? flags : `    ${flags}`),

  optionDescription({ description, mandatory, argChoices, defaultValue }: Option): string {
    const notes = [
      mandatory && 'required',
      argChoices && `one of: ${argChoices.join(', ')}`,
      defaultValue !== undefined && `default: ${String(defaultValue)}`,
    ].filter(Boolean);
    return notes.length > 0 ? `${description} (${notes.join('; ')})` : description;
  },
};

export const PROGRAM_FOOTER = `
Run "tranche COMMAND --help" for a command's flags and examples.
Every flag has a twin in the environment: --rollout-uid is TRANCHE_ROLLOUT_UID.
The exit code is 0 for yes, 1 for no, 2 for bad input or a failed request, and
3 for a time-out.`;
