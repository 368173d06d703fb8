// What an agent may send. Fields that a newer agent adds are dropped.
import { z } from 'zod';
import { isNestedDeeperThan, LIMITS } from '#api';
import { managedClusterSchema, policySchema } from '#api/schemas';
import { PUBLIC_KEY, type Hello, type Request } from '#protocol/gateway';

const STATUS_BYTES = 64 * 1024;

const id = z.int();
const word = z.string().regex(/^[ -~]{1,200}$/);
const policy = z.string().regex(/^[a-z0-9][-a-z0-9.]{0,252}$/);
const signed = z.object({ key: z.string().regex(PUBLIC_KEY), signature: z.string().regex(/^[\w-]{86}$/) });
const name = z.string().regex(/^[ -+\--~]{1,64}$/);
const agent = z.object({ version: name, capabilities: z.array(name).max(64) });

/** A replica's status as its CRD has it, less what only a root has. */
const report = policySchema.shape.status
  .unwrap()
  .pick({
    lastReplicated: true,
    compliant: true,
    rolloutStatus: true,
    breaks: true,
    removed: true,
    annotations: true,
    details: true,
    lastReleased: true,
    health: true,
    healthMessage: true,
    preview: true,
    leftovers: true,
  })
  .extend({ lastReplicated: word, agent });

const status = managedClusterSchema.shape.status
  .unwrap()
  .omit({ managedNamespaces: true })
  .refine((value) => JSON.stringify(value).length <= STATUS_BYTES, `must be under ${STATUS_BYTES} bytes`);

const sign = z.object({
  agent: agent.optional(),
  instance: word.optional(),
  beat: z.int().optional(),
  proof: word.optional(),
});

const hello: z.ZodType<Hello> = signed.extend({
  type: z.literal('hello'),
  cluster: z.string().regex(/^[a-z0-9][-a-z0-9]{0,62}$/),
  token: word.optional(),
  previous: signed.optional(),
});

const request: z.ZodType<Request> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('sync'), id, digest: word }),
  z.object({ type: z.literal('read'), id, policy, specHash: word.optional() }),
  z.object({ type: z.literal('report'), id, policy, over: z.int(), report }),
  z.object({ type: z.literal('renew'), id, sign, holder: word, atMs: z.int().min(0) }),
  z.object({ type: z.literal('contest'), id, instance: word }),
  z.object({ type: z.literal('status'), id, status }),
]);

/** Its message names the field, and repeats none of the input. */
export class Malformed extends Error {}

export function parseHello(text: string): Hello {
  return parsed(hello, text);
}

export function parseRequest(text: string): Request {
  return parsed(request, text);
}

function parsed<T>(schema: z.ZodType<T>, text: string): T {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Malformed('the message is not JSON');
  }
  if (isNestedDeeperThan(value, LIMITS.nesting)) throw new Malformed('the message is nested too deeply');
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw new Malformed(
    `${error.issues[0]?.path.slice(0, 2).join('.') || 'the message'} is missing or not valid`,
  );
}
