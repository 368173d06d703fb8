// Reads a half-typed command line against the commands as declared.
import type { Argument, Command, Option } from 'commander';

export interface Suggestion {
  word: string;
  meaning?: string;
}

export interface Question {
  /** What the declarations alone can offer: commands, flags and choices. */
  suggestions: Suggestion[];
  /** What the help calls the value that is being typed, such as `cluster` for `--cluster <cluster>`. */
  placeholder?: string;
  /** The start of the word that stays as it is, such as `--cluster=edge-1,`. */
  kept: string;
  /** The other flags' values, by their long names, with the environment's twins. */
  flags: Record<string, string | undefined>;
  /** The arguments before the word. */
  operands: string[];
}

export function questionOf(program: Command, words: readonly string[], index: number): Question {
  let command = program;
  let first = 0;
  for (let next; first < index && (next = subcommandOf(command, words[first])); first++) command = next;

  const { flags, operands, owner } = read(command, words.slice(first), index - first);
  const typed = words[index] ?? '';
  const known = { flags, operands, kept: '' };
  const [, flag, rest = ''] = /^(--[^=]+)=(.*)$/.exec(typed) ?? [];
  if (flag) return { ...known, ...valueOf(optionOf(command, flag), rest, `${flag}=`) };

  const help = command.createHelp();
  if (typed.startsWith('-')) {
    const suggestions = help
      .visibleOptions(command)
      .map(({ long = '', description }) => ({ word: long, meaning: description }));
    return { ...known, suggestions };
  }
  if (owner) return { ...known, ...valueOf(owner, typed, '') };

  const subcommands = help
    .visibleCommands(command)
    .map((each) => ({ word: each.name(), meaning: help.subcommandDescription(each) }));
  const argument = argumentAt(command, operands.length);
  const suggestions = [...subcommands, ...choicesOf(argument)];
  return { ...known, suggestions, placeholder: argument?.name() };
}

/** `owner` is the flag whose value the word at `index` is. Flags after that word count too. */
function read(
  command: Command,
  words: readonly string[],
  index: number,
): Pick<Question, 'flags' | 'operands'> & { owner?: Option } {
  const flags = Object.fromEntries(
    command.options.map((option) => [option.name(), option.envVar && process.env[option.envVar]]),
  );
  const operands: string[] = [];
  let open: Option | undefined;
  let owner: Option | undefined;
  for (let position = 0; position <= Math.max(index, words.length - 1); position++) {
    const word = words[position] ?? '';
    const [, flag, attached] = /^(--[^=]+|-[^-])=?(.+)?$/.exec(word) ?? [];
    if (position === index) {
      [owner, open] = [open, undefined];
    } else if (flag) {
      const option = optionOf(command, flag);
      if (option && attached) flags[option.name()] = attached;
      open = option?.required && !attached ? option : undefined;
    } else if (open) {
      flags[open.name()] = word;
      if (!open.variadic) open = undefined;
    } else if (position < index) {
      operands.push(word);
    }
  }
  return { flags, operands, owner };
}

function valueOf(
  option: Option | undefined,
  typed: string,
  flag: string,
): Pick<Question, 'suggestions' | 'placeholder' | 'kept'> {
  const declared = /<(.*?)(\.\.\.)?>/.exec(option?.flags ?? '')?.[1];
  // Only as an argument does `name` stand for a policy.
  const placeholder = declared === 'name' ? undefined : declared;
  const listed = placeholder === 'clusters' ? typed.slice(0, typed.lastIndexOf(',') + 1) : '';
  return { suggestions: choicesOf(option), placeholder, kept: flag + listed };
}

function argumentAt({ registeredArguments }: Command, position: number): Argument | undefined {
  return registeredArguments.find(({ variadic }, index) => index === position || variadic);
}

function choicesOf(declared: Option | Argument | undefined): Suggestion[] {
  return declared?.argChoices?.map((word) => ({ word })) ?? [];
}

function optionOf({ options }: Command, flag: string): Option | undefined {
  return options.find(({ short, long }) => flag === short || flag === long);
}

function subcommandOf({ commands }: Command, word: string | undefined): Command | undefined {
  return commands.find((each) => each.name() === word);
}
