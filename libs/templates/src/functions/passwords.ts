import { createCipheriv, createDecipheriv, createHmac, hash, scryptSync } from 'node:crypto';
import { createRequire } from 'node:module';
import type * as Bcrypt from 'bcryptjs';
import { Fault } from '../errors.js';
import { RecentResults } from '../recent.js';
import type { Run } from '../run.js';
import { byteLength, fromBytes, hasStrayBytes, toBytes } from '../values/bytes.js';
import { fn, type Functions } from './define.js';

// Sprig draws a new salt or IV for each call, so its result never matches what an earlier call wrote. Here both
// follow from the inputs, and a policy that has been enforced stays Compliant.

const load = createRequire(import.meta.url);

/** Each takes about a tenth of a second, and cannot pause. */
const SLOW_HASH_STEPS = 40_000;
const slowHashes = new RecentResults<string>(256 * 1024);

/** It is charged whether or not it is remembered, so that the same template always costs the same. */
function slowHash(run: Run, inputs: string[], compute: () => string): string {
  run.spend(SLOW_HASH_STEPS);
  return slowHashes.get(hash('sha256', JSON.stringify(inputs)), compute);
}

const BCRYPT_COST = '$2a$10$';
const BCRYPT_BYTES = 72;

/** The salt is published with the hash, so the password has no part in it: that would give a quick test of guesses. */
function bcrypt(run: Run, password: string, user = ''): string {
  if (byteLength(password) > BCRYPT_BYTES)
    throw new Fault(`a password may have at most ${BCRYPT_BYTES} bytes`);
  if (hasStrayBytes(password)) throw new Fault('a password must be text');
  const { encodeBase64, hashSync } = load('bcryptjs') as typeof Bcrypt;
  const seed = hash('sha256', JSON.stringify([run.options.owner, user]), 'buffer');
  const salt = BCRYPT_COST + encodeBase64(seed, 16);
  return slowHash(run, ['bcrypt', salt, password], () => hashSync(password, salt));
}

function htpasswd(run: Run, user: string, password: string): string {
  if (/[:\r\n]/.test(user)) throw new Fault("a user's name may not hold a colon or a line break");
  return `${user}:${bcrypt(run, password, user)}`;
}

/** The constants of the Master Password algorithm. A shape's letters name the sets that its characters come from. */
const SCOPE = Buffer.from('com.lyndir.masterpassword');
const SHAPES = new Map(
  Object.entries({
    maximum: ['anoxxxxxxxxxxxxxxxxx', 'axxxxxxxxxxxxxxxxxno'],
    long: ['vvv', 'cvv', 'vcv', 'vvc', 'ccv', 'vcc', 'cvc'].flatMap((endings) => {
      const syllables = [...endings].map((ending) => `Cvc${ending}`);
      return [1, 2, 3].map((at) => syllables.toSpliced(at, 0, 'no').join(''));
    }),
    medium: ['CvcnoCvc', 'CvcCvcno'],
    short: ['Cvcn'],
    basic: ['aaanaaan', 'aannaaan', 'aaannaaa'],
    pin: ['nnnn'],
  }),
);
const [V, C, n] = ['AEIOU', 'BCDFGHJKLMNPQRSTVWXYZ', '0123456789'];
const [v, c] = [V.toLowerCase(), C.toLowerCase()];
const a = V + v + C + c;
const SETS: Record<string, string> = {
  C,
  v,
  c,
  a,
  n,
  o: "@&%?,=[]_:-+*$#!'^~;()/.",
  x: `${a}${n}!@#$%^&*()`,
};

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value >>> 0);
  return bytes;
}

function scoped(text: string): Buffer {
  return Buffer.concat([SCOPE, uint32(byteLength(text)), toBytes(text)]);
}

const derivePassword = fn(
  ['run', 'int', 'string', 'string', 'string', 'string'],
  (run, counter, ...[type, password, user, site]) => {
    const shapes = SHAPES.get(type);
    if (!shapes) throw new Fault(`"${type}" is not a type of password; use ${[...SHAPES.keys()].join(', ')}`);
    const key = slowHash(run, ['scrypt', password, user], () =>
      scryptSync(toBytes(password), scoped(user), 64, { N: 2 ** 15, r: 8, p: 2, maxmem: 2 ** 26 }).toString(
        'hex',
      ),
    );
    const seed = createHmac('sha256', Buffer.from(key, 'hex'))
      .update(scoped(site))
      .update(uint32(counter))
      .digest();
    const pick = (choices: string | string[], at: number): string =>
      choices[seed.readUInt8(at) % choices.length] ?? '';
    return [...pick(shapes, 0)].map((set, index) => pick(SETS[set] ?? '', index + 1)).join('');
  },
);

const AES = 'aes-256-cbc';
const IV_BYTES = 16;

/** Sprig's key is the password itself, cut or filled with zeros. */
function aesKey(run: Run, password: string): Buffer {
  run.spend(50);
  return Buffer.concat([toBytes(password)], 32);
}

function encryptAES(run: Run, password: string, text: string): string {
  const key = aesKey(run, password);
  const digest = createHmac('sha256', key).update(`${run.options.owner}\n`).update(toBytes(text)).digest();
  const iv = digest.subarray(0, IV_BYTES);
  const cipher = createCipheriv(AES, key, iv);
  return text && Buffer.concat([iv, cipher.update(toBytes(text)), cipher.final()]).toString('base64');
}

function decryptAES(run: Run, password: string, text: string): string {
  const [key, bytes] = [aesKey(run, password), Buffer.from(text, 'base64')];
  if (text === '') return '';
  try {
    const cipher = createDecipheriv(AES, key, bytes.subarray(0, IV_BYTES));
    return fromBytes(Buffer.concat([cipher.update(bytes.subarray(IV_BYTES)), cipher.final()]));
  } catch {
    throw new Fault('the password is wrong, or the text is not from encryptAES');
  }
}

export const aes: Functions = {
  encryptAES: fn(['run', 'string', 'string'], encryptAES),
  decryptAES: fn(['run', 'string', 'string'], decryptAES),
};

/** For renderings that can pause between two calls. */
export const passwords: Functions = {
  bcrypt: fn(['run', 'string'], bcrypt),
  htpasswd: fn(['run', 'string', 'string'], htpasswd),
  derivePassword,
};
