import { Option } from 'commander';

/** Pass both to `readManifests(filename, { recursive })`. */
export interface FileOptions {
  filename: string[];
  recursive?: boolean;
}

/** Takes `-f a -f b` and `-f a b`, so that a shell's `-f *.yaml` works too. */
export function filenameOption(description = 'files or folders to read; - is standard input'): Option {
  return new Option('-f, --filename <path...>', description);
}

export function recursiveOption(): Option {
  return new Option('-R, --recursive', 'also read the folders within folders');
}
