const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const missing = (old = [], now = []) => old.filter((item) => !now.some((other) => same(item, other)));

/** Each way in which something that worked against the `old` surface would fail against the one of `now`. */
export function breaksBetween(old, now): string[] {
  const resolve = (surface, schema) =>
    schema?.$ref ? surface.components[schema.$ref.split('/').at(-1)] : schema;

  /** A caller sends an `input`, so that may only widen. It reads a `reply`, so that may only grow. */
  function* compare(at, oldSchema, newSchema, role) {
    const [before, after] = [resolve(old, oldSchema), resolve(now, newSchema)];
    if (!before) return;
    if (!after) return yield `${at} is gone`;
    if (before.type !== after.type) yield `${at} changed its type`;
    if (role === 'input') yield* narrowings(at, before, after);
    else
      for (const field of missing(before.required, after.required)) yield `${at}.${field} may now be absent`;
    for (const [field, schema] of Object.entries(before.properties ?? {})) {
      yield* compare(`${at}.${field}`, schema, after.properties?.[field], role);
    }
    for (const part of ['items', 'additionalProperties']) {
      if (typeof before[part] === 'object') yield* compare(`${at}[]`, before[part], after[part], role);
    }
    for (const part of ['anyOf', 'oneOf', 'allOf']) {
      for (const [index, schema] of (before[part] ?? []).entries())
        yield* compare(at, schema, after[part]?.[index], role);
    }
  }

  function* all() {
    for (const [name, { names, schema }] of Object.entries(old.kinds)) {
      for (const lost of missing(names, now.kinds[name]?.names)) yield `${name} is no longer ${lost}`;
      yield* compare(name, schema, now.kinds[name]?.schema, 'input');
    }
    for (const [name, route] of Object.entries(old.routes)) {
      yield* compare(`${name} query`, route.query, now.routes[name]?.query, 'input');
      yield* compare(`${name} body`, route.body, now.routes[name]?.body, 'input');
      yield* compare(`${name} reply`, route.reply, now.routes[name]?.reply, 'reply');
    }
    for (const [name, flags] of Object.entries(old.commands)) {
      if (!now.commands[name]) yield `tranche ${name} is gone`;
      for (const flag of missing(flags, now.commands[name])) yield `tranche ${name} ${flag} is gone`;
    }
  }
  return [...all()];
}

function* narrowings(at, before, after) {
  for (const field of missing(after.required, before.required)) yield `${at}.${field} is now required`;
  if (after.enum && (!before.enum || missing(before.enum, after.enum).length > 0))
    yield `${at} allows fewer values`;
  for (const limit of ['maximum', 'maxLength', 'maxItems', 'maxProperties']) {
    if (after[limit] < (before[limit] ?? Infinity)) yield `${at} has a lower ${limit}`;
  }
  for (const limit of ['minimum', 'minLength', 'minItems']) {
    if (after[limit] > (before[limit] ?? -Infinity)) yield `${at} has a higher ${limit}`;
  }
  for (const rule of ['pattern', 'format']) {
    if (after[rule] && after[rule] !== before[rule]) yield `${at} has a new ${rule}`;
  }
  // Nobody applies a status, so its default changes the meaning of no file.
  if (!same(before.default, after.default) && !/^[^ ]+?\.status$/.test(at)) yield `${at} has another default`;
  if (before['x-kubernetes-preserve-unknown-fields'] && !after['x-kubernetes-preserve-unknown-fields']) {
    yield `${at} now drops unknown fields`;
  }
  const rules = (schema) => schema['x-kubernetes-validations']?.map(({ rule }) => rule);
  for (const rule of missing(rules(after), rules(before))) {
    // An older rule that has gained another way to hold refuses nothing new.
    if (rules(before)?.some((old) => rule.endsWith(` || ${old}`))) continue;
    // A rule that holds whenever a new field is absent refuses no older object.
    const [, field] = /^!has\(self\.(\w+)\) \|\| /.exec(rule) ?? [];
    if (!field || before.properties?.[field]) yield `${at} has a new rule: ${rule}`;
  }
}
