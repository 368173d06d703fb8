export {
  ciphertextsIn,
  decrypt,
  encrypt,
  ENCRYPTED_PREFIX,
  hasEncrypted,
  IV_BYTES,
  KEY_BYTES,
} from './encryption.js';
export { LookupRefusedError, TemplateError } from './errors.js';
export { isLaterVersion } from './functions/semver.js';
export { checkTemplate, compileObject, compileRaw, compileText, hasTemplate } from './template.js';
export type * from './types.js';
