import { ANNOTATIONS, isKind, KINDS, type KubeObject, type Resource } from '#api';
import {
  ciphertextsIn,
  compileObject,
  compileRaw,
  decrypt,
  hasEncrypted,
  hasTemplate,
  TemplateError,
  type EncryptionKeys,
  type RenderOptions,
  type Template,
} from '#templates';
import { mapStrings } from '#templates/json';
import { parseYaml, YamlError } from '#templates/yaml';
import type { Entry } from './entry.js';
import type { EvaluationOptions } from './evaluation.js';
import { PolicyFault, TEMPLATE_ERROR } from './findings.js';
import { lookupThrough } from './lookup.js';
import type { ClusterReader } from './port.js';
import type { Secrecy } from './secrecy.js';
import type { ObjectRef } from './status.js';

export interface Rendered {
  value: unknown;
  skipped: boolean;
  sensitive: boolean;
}

/** What a managed template knows of the object at hand. */
export interface ObjectContext {
  ObjectNamespace?: string;
  ObjectName?: string;
  Object?: KubeObject | Record<string, never>;
}

/** Decrypts and renders the managed templates of one policy, for one evaluation. */
export class Renderer {
  /** Whether a definition has been rendered from a secret, now or in an earlier evaluation. */
  handledSecrets: boolean;
  readonly #disabled: boolean;
  readonly #compiled = new Map<Entry, Template>();
  /** Renderings that read no context, so that `now` or `randAlpha` gives every namespace the same value. */
  readonly #shared = new Map<Entry, Rendered>();
  /** The last rendering for each entry and object. */
  readonly #latest = new Map<string, Rendered>();
  #replaying = false;
  #multilineSecrets?: string[];

  constructor(
    private readonly policy: KubeObject & { spec: { remediationAction?: string } },
    private readonly reader: ClusterReader,
    private readonly options: EvaluationOptions,
  ) {
    this.handledSecrets = options.handledSecrets ?? false;
    this.#disabled = /^(true|t|1)$/i.test(policy.metadata.annotations?.[ANNOTATIONS.disableTemplates] ?? '');
  }

  /** From now on an object gets the rendering that it had, so that it is compared with what was written. */
  startReplaying(): void {
    this.#replaying = true;
  }

  /** Ask once `live` has been read: a holder is on record before the write that makes it one. */
  secrecyOf(resource: Resource, live: KubeObject | undefined): Secrecy {
    if (this.handledSecrets || this.#holdsSecret(live)) return 'anywhere';
    return isKind(resource, KINDS.Secret) ? 'data' : 'none';
  }

  /** An object's definition was rendered from a secret, which enforcing puts into it. */
  async noteSecretIn(object: ObjectRef): Promise<void> {
    if (this.policy.spec.remediationAction?.toLowerCase() === 'enforce')
      await this.options.secretHolders?.add(object);
  }

  /** The policy's decrypted values that have a newline. */
  async multilineSecrets(): Promise<string[]> {
    if (this.#multilineSecrets) return this.#multilineSecrets;
    const ciphertexts = ciphertextsIn(this.policy.spec);
    const keys = ciphertexts.length > 0 ? await this.#keys() : undefined;
    const plaintexts = ciphertexts.flatMap((ciphertext) => {
      try {
        return keys ? decrypt(ciphertext, keys) : [];
      } catch (error) {
        // The entry that holds it reports that.
        if (error instanceof TemplateError) return [];
        throw error;
      }
    });
    return (this.#multilineSecrets = plaintexts.filter((text) => text.includes('\n')));
  }

  /** Whether rendering may change the value. */
  changes(value: unknown): boolean {
    return hasEncrypted(value) || (!this.#disabled && hasTemplate(value, 'managed'));
  }

  refuseHubTemplates(value: unknown): void {
    if (this.#disabled || !hasTemplate(value, 'hub')) return;
    throw new PolicyFault(
      'Hub template resolution failure',
      `policy ${this.policy.metadata.name} still holds a hub template, which is rendered only inside a Policy on the hub`,
    );
  }

  async renderRaw(text: string): Promise<Rendered> {
    try {
      if (!this.changes(text) || this.#disabled) return await this.#decryptOnly(parseYaml(text));
      return await compileRaw(text).render(this.#renderOptions({}));
    } catch (error) {
      if (error instanceof YamlError) throw rawSyntaxFault(error.reason, error.line);
      if (error instanceof TemplateError && error.kind === 'output') {
        throw rawSyntaxFault(error.reason, error.place.line);
      }
      throw this.#asFault(error, 'object-templates-raw');
    }
  }

  async renderEntry(entry: Entry, context: ObjectContext): Promise<Rendered> {
    if (entry.rendered || !this.changes(entry.definition)) {
      return { value: entry.definition, skipped: false, sensitive: entry.sensitive };
    }
    try {
      if (this.#disabled) return await this.#decryptOnly(entry.definition);
      const key = `${entry.index} ${context.ObjectNamespace} ${context.ObjectName}`;
      const earlier = this.#shared.get(entry) ?? (this.#replaying ? this.#latest.get(key) : undefined);
      const rendering = earlier ?? (await this.#render(entry, context));
      this.#latest.set(key, rendering);
      return rendering;
    } catch (error) {
      throw this.#asFault(error, `at index ${entry.index}`);
    }
  }

  /** A field that is about no particular object, and so has no context. */
  async renderField(path: string, value: unknown): Promise<Rendered> {
    this.refuseHubTemplates(value);
    try {
      if (!this.changes(value) || this.#disabled) return await this.#decryptOnly(value);
      const rendering = await compileObject(value, 'managed').render(this.#renderOptions({}));
      // To skip `versions` would be to approve them all.
      if (rendering.skipped) throw new PolicyFault(TEMPLATE_ERROR, `skipObject cannot be used in ${path}`);
      return rendering;
    } catch (error) {
      throw this.#asFault(error, path);
    }
  }

  async #render(entry: Entry, context: ObjectContext): Promise<Rendered> {
    const template = this.#compiled.get(entry) ?? compileObject(entry.definition, 'managed');
    this.#compiled.set(entry, template);
    const rendering = await template.render(this.#renderOptions(context));
    if (rendering.contextRead.size === 0) this.#shared.set(entry, rendering);
    const readOwnSecret = rendering.contextRead.has('Object') && isKind(entry.definition, KINDS.Secret);
    return { ...rendering, sensitive: rendering.sensitive || readOwnSecret };
  }

  async #decryptOnly(value: unknown): Promise<Rendered> {
    if (!hasEncrypted(value)) return { value, skipped: false, sensitive: false };
    const keys = await this.#keys();
    if (!keys) throw new TemplateError('decryption', 'this cluster has no encryption key');
    return { value: mapStrings(value, (text) => decrypt(text, keys)), skipped: false, sensitive: true };
  }

  #renderOptions(context: ObjectContext): RenderOptions {
    return {
      context,
      owner: `${this.policy.metadata.namespace}/${this.policy.metadata.name}`,
      lookup: lookupThrough(this.reader),
      holdsSecret: (object) => this.#holdsSecret(object),
      keys: () => this.#keys(),
      now: () => this.options.now().getTime(),
    };
  }

  #holdsSecret(object: Partial<KubeObject> | undefined): boolean {
    return object?.metadata !== undefined && (this.options.secretHolders?.has(object as KubeObject) ?? false);
  }

  async #keys(): Promise<EncryptionKeys | undefined> {
    const iv = this.policy.metadata.annotations?.[ANNOTATIONS.encryptionIv];
    const [key, previousKey] = (await this.options.decryptionKeys?.()) ?? [];
    return key && iv ? { key, previousKey, iv: Buffer.from(iv, 'base64') } : undefined;
  }

  #asFault(error: unknown, where: string): unknown {
    if (!(error instanceof TemplateError)) return error;
    const template = `${where} in policy ${this.policy.metadata.name}`;
    return new PolicyFault(TEMPLATE_ERROR, `failed to resolve the template ${template}: ${error.message}`);
  }
}

/** Worded as Go's YAML parser words it, since alerts may match on that. */
function rawSyntaxFault(reason: string, line: number | undefined): PolicyFault {
  const anchor = /alias \*(\S+) has no anchor/.exec(reason)?.[1];
  const problem = anchor
    ? `unknown anchor '${anchor}' referenced`
    : `${line ? `line ${line}: ` : ''}${reason}`;
  return new PolicyFault(
    TEMPLATE_ERROR,
    `Error parsing object-templates-raw YAML: error converting YAML to JSON: yaml: ${problem}`,
  );
}
