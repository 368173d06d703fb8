import { builtins } from './builtins.js';
import { casing } from './casing.js';
import { dates } from './dates.js';
import type { FunctionTable, TemplateFunction } from './define.js';
import { encoding } from './encoding.js';
import { lists } from './lists.js';
import { logic } from './logic.js';
import { maps } from './maps.js';
import { numbers } from './numbers.js';
import { ocm, protect, skipObject } from './ocm.js';
import { paths } from './paths.js';
import { random } from './random.js';
import { regex } from './regex.js';
import { semver } from './semver.js';
import { strings } from './strings.js';

/** The rest of Sprig. */
export const UNSUPPORTED = [
  ...['env', 'expandenv', 'getHostByName', 'urlParse', 'urlJoin'],
  ...['bcrypt', 'htpasswd', 'derivePassword', 'encryptAES', 'decryptAES', 'genPrivateKey', 'buildCustomCert'],
  ...['genCA', 'genSelfSignedCert', 'genSignedCert'].flatMap((name) => [name, `${name}WithKey`]),
];

function table(...groups: Record<string, TemplateFunction | string>[]): FunctionTable {
  return new Map(groups.flatMap((group) => Object.entries(group)));
}

const common = [
  ...[builtins, strings, casing, regex, numbers, lists, maps, logic, encoding, random, paths, dates, semver],
  Object.fromEntries(UNSUPPORTED.map((name) => [name, 'is not supported'])),
];
const HUB_ONLY = 'works only in hub templates';
const OBJECTS_ONLY = 'works only in managed templates under object-templates';

export const FUNCTIONS = {
  text: table(...common),
  hub: table(...common, ocm('hub'), { protect, skipObject: OBJECTS_ONLY }),
  managed: table(...common, ocm('managed'), { protect: HUB_ONLY, skipObject }),
  raw: table(...common, ocm('managed'), { protect: HUB_ONLY, skipObject: OBJECTS_ONLY }),
};
