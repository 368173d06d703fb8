import { Command, type Option } from 'commander';

/** Gives every flag a twin in the environment: `--redis-url` is also `TRANCHE_REDIS_URL`. */
export class Subcommand extends Command {
  override createCommand(name?: string): Command {
    return new Subcommand(name);
  }

  override addOption(option: Option): this {
    const twin = `TRANCHE_${option.name().toUpperCase().replaceAll('-', '_')}`;
    // Commander would take an empty value as given, and `false` as switching a flag on.
    const unset = option.isBoolean() ? ['', '0', 'false'] : [''];
    return super.addOption(unset.includes(process.env[twin] ?? 'absent') ? option : option.env(twin));
  }
}
