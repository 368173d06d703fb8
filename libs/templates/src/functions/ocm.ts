import { Fault } from '../errors.js';
import type { Run } from '../run.js';
import type { Mode } from '../types.js';
import { isSpace, trimWhile } from '../values/bytes.js';
import { toInt64 } from '../values/cast.js';
import { decoded, toYamlInput } from '../values/encode.js';
import { Float, int, type Value } from '../values/value.js';
import { parseYamlInTurns, stringifyYaml, YamlError } from '../yaml.js';
import { fn, shallow, type Functions } from './define.js';
import { encoding } from './encoding.js';
import { lookups } from './lookups.js';
import { indent } from './strings.js';

/** Thrown by `skipObject`: nothing after it matters. */
export class ObjectSkipped extends Error {}

/** OCM adds this to `indent` on the hub. */
const HUB_INDENT = 8;

function indentRest(spaces: number, text: string): string {
  return trimWhile(indent(spaces, text), isSpace);
}

async function fromYaml(run: Run, text: string): Promise<Value> {
  run.spend(50 + text.length);
  try {
    return decoded(await parseYamlInTurns(text, 'rendered', run.giveWay), (number) =>
      Number.isSafeInteger(number) ? number : new Float(number),
    );
  } catch (error) {
    throw error instanceof YamlError ? new Fault(`the text is not valid YAML: ${error.message}`) : error;
  }
}

const toYaml = fn(['any'], (value) => stringifyYaml(toYamlInput(value), { indentLists: true }).slice(0, -1));

/** The functions that OCM adds to Sprig's, or defines differently. */
export function ocm(mode: Mode): Functions {
  return {
    ...lookups(mode),
    base64enc: encoding.b64enc,
    base64dec: encoding.b64dec,
    toJSON: encoding.toJson,
    mustToJSON: encoding.mustToJson,
    toRawJSON: encoding.toRawJson,
    mustToRawJSON: encoding.mustToRawJson,
    fromJSON: encoding.fromJson,
    mustFromJSON: encoding.mustFromJson,
    toYaml,
    toYAML: toYaml,
    fromYaml: fn(['run', 'string'], fromYaml),
    fromYAML: fn(['run', 'string'], fromYaml),
    toInt: fn(['any'], (value) => int(toInt64(value))),
    toBool: fn(['string'], (text) => ['1', 't', 'T', 'true', 'True', 'TRUE'].includes(text)),
    toLiteral: fn(['string'], (text) => {
      if (text.includes('\n')) throw new Fault('the text has a newline');
      return text;
    }),
    indent: fn(['int', 'string'], (spaces, text) =>
      indentRest(spaces + (mode === 'hub' ? HUB_INDENT : 0), text),
    ),
    // The parser supplies the first argument.
    autoindent: fn(['int', 'string'], indentRest),
  };
}

/** Shallow, so that ciphertext does not count as a secret and is not encrypted again. */
export const protect = shallow(['run', 'string'], (run, text) => {
  run.spend(text.length / 16);
  return text && run.encrypting((seal) => seal(text));
});

export const skipObject = shallow(['...bool'], (conditions) => {
  if (conditions.length > 1) throw new Fault('wrong number of arguments: want at most 1');
  if (conditions[0] ?? true) throw new ObjectSkipped();
  return '';
});
