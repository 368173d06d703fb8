import type { TemplateFunction } from '../values/value.js';
import { builtins } from './builtins.js';
import { casing } from './casing.js';
import { buildCustomCert, certificates } from './certificates.js';
import { dates } from './dates.js';
import type { FunctionTable } from './define.js';
import { encoding } from './encoding.js';
import { lists } from './lists.js';
import { logic } from './logic.js';
import { maps } from './maps.js';
import { numbers } from './numbers.js';
import { ocm, protect, skipObject } from './ocm.js';
import { aes, passwords } from './passwords.js';
import { paths } from './paths.js';
import { random } from './random.js';
import { regex } from './regex.js';
import { semver } from './semver.js';
import { strings } from './strings.js';
import { urls } from './urls.js';

function table(...groups: Record<string, TemplateFunction | string>[]): FunctionTable {
  return new Map(groups.flatMap((group) => Object.entries(group)));
}

function refused(names: string[], reason: string): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, reason]));
}

const common = [
  ...[builtins, strings, casing, regex, numbers, lists, maps, logic, encoding, random, paths, dates, semver],
  ...[urls, aes, { buildCustomCert }],
  refused(['env', 'expandenv', 'getHostByName'], 'is not supported'),
];
const HUB_ONLY = 'works only in hub templates';
const OBJECTS_ONLY = 'works only in managed templates under object-templates';
/** The hub renders a revision many times and must get one result, which a new key would not be. */
const noKeys = refused(Object.keys(certificates), 'works only in managed templates');
const onCluster = [...common, passwords, certificates, ocm('managed'), { protect: HUB_ONLY }];

export const FUNCTIONS = {
  text: table(...common, noKeys, refused(Object.keys(passwords), "works only in a policy's templates")),
  hub: table(...common, noKeys, passwords, ocm('hub'), { protect, skipObject: OBJECTS_ONLY }),
  managed: table(...onCluster, { skipObject }),
  raw: table(...onCluster, { skipObject: OBJECTS_ONLY }),
};
