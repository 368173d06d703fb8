import * as crypto from 'node:crypto';
import type { Signed } from './messages.js';

/** The public halves of an agent's two keys, in base64url: Ed25519 to sign, a dot, and X25519 to be sealed to. */
export const PUBLIC_KEY = /^[\w-]{43}\.[\w-]{43}$/;

const KEY_BYTES = 32;
const TAG_BYTES = 16;
/** Each sealing has a key of its own, so one nonce serves for all. */
const SEAL_NONCE = Buffer.alloc(12);
/** What PKCS #8 puts before the 32 bytes of a private key. */
const PKCS8 = {
  Ed25519: '302e020100300506032b657004220420',
  X25519: '302e020100300506032b656e04220420',
} as const;
type Curve = keyof typeof PKCS8;

/** An agent's identity. Its secret never leaves its cluster. */
export class AgentKey {
  readonly publicKey: string;
  readonly #signing: crypto.KeyObject;
  readonly #sealing: crypto.KeyObject;

  constructor(readonly secret: Buffer = crypto.randomBytes(2 * KEY_BYTES)) {
    this.#signing = privateKeyOf('Ed25519', secret.subarray(0, KEY_BYTES));
    this.#sealing = privateKeyOf('X25519', secret.subarray(KEY_BYTES));
    this.publicKey = `${publicHalf(this.#signing)}.${publicHalf(this.#sealing)}`;
  }

  /** @param forKey The key that the hello asks to be known by. */
  sign(nonce: string, cluster: string, forKey: string = this.publicKey): Signed {
    const signature = crypto.sign(null, helloText(nonce, cluster, forKey), this.#signing);
    return { key: this.publicKey, signature: signature.toString('base64url') };
  }

  /** Throws unless it was sealed to this key. */
  unseal(sealed: string): string {
    const [sender = '', box = ''] = sealed.split('.');
    const bytes = Buffer.from(box, 'base64url');
    const key = sharedKey(this.#sealing, sender, sender);
    const decipher = crypto.createDecipheriv('aes-256-gcm', key, SEAL_NONCE, { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(0, -TAG_BYTES)), decipher.final()]).toString();
  }
}

export function isSigned(
  { key, signature }: Signed,
  nonce: string,
  cluster: string,
  forKey: string,
): boolean {
  const signer = publicKeyOf('Ed25519', key.split('.')[0] ?? '');
  return crypto.verify(null, helloText(nonce, cluster, forKey), signer, Buffer.from(signature, 'base64url'));
}

/** Only that agent can read the result: neither a gateway nor a back-up of the database can. */
export function seal(text: string, publicKey: string): string {
  const own = privateKeyOf('X25519', crypto.randomBytes(KEY_BYTES));
  const sender = publicHalf(own);
  const key = sharedKey(own, publicKey.split('.')[1] ?? '', sender);
  const cipher = crypto.createCipheriv('aes-256-gcm', key, SEAL_NONCE);
  const box = Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  return `${sender}.${box.toString('base64url')}`;
}

/** Whether it has the form of a key, and can be sealed to. A few points on the curve cannot. */
export function isUsableKey(publicKey: string): boolean {
  try {
    return PUBLIC_KEY.test(publicKey) && seal('', publicKey) !== '';
  } catch {
    return false;
  }
}

function helloText(nonce: string, cluster: string, key: string): Buffer {
  return Buffer.from(['tranche.v1 hello', nonce, cluster, key].join('\n'));
}

function sharedKey(privateKey: crypto.KeyObject, other: string, sender: string): Buffer {
  const shared = crypto.diffieHellman({ privateKey, publicKey: publicKeyOf('X25519', other) });
  return Buffer.from(crypto.hkdfSync('sha256', shared, sender, 'tranche.v1 keys', KEY_BYTES));
}

function privateKeyOf(curve: Curve, bytes: Buffer): crypto.KeyObject {
  const key = Buffer.concat([Buffer.from(PKCS8[curve], 'hex'), bytes]);
  return crypto.createPrivateKey({ key, format: 'der', type: 'pkcs8' });
}

function publicKeyOf(crv: Curve, x: string): crypto.KeyObject {
  return crypto.createPublicKey({ key: { kty: 'OKP', crv, x }, format: 'jwk' });
}

function publicHalf(privateKey: crypto.KeyObject): string {
  return crypto.createPublicKey(privateKey).export({ format: 'jwk' }).x ?? '';
}
