import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { LUA } from './programs.js';

export const HEALTH_PATCH = new URL('../../deploy/argocd/health.yaml', import.meta.url);

function literal(value: unknown): string {
  if (value === null || value === undefined) return 'nil';
  if (typeof value === 'string') return `"${[...Buffer.from(value)].map((byte) => `\\${byte}`).join('')}"`;
  if (Array.isArray(value)) return `{${value.map(literal).join()}}`;
  if (typeof value !== 'object') return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, field]) => `[${literal(key)}]=${literal(field)}`)
    .join()}}`;
}

/** What Argo CD would show: the script for the object's kind, run in Lua 5.1 with no more libraries than it gets there. */
export function argoHealth(
  object: { kind: string },
  argocdCm: Record<string, string> = parse(readFileSync(HEALTH_PATCH, 'utf8')).data,
): string {
  const script = argocdCm[`resource.customizations.health.policy.open-cluster-management.io_${object.kind}`];
  const input = `
    obj = ${literal(object)}
    local script, write = assert(loadstring(${literal(script)})), io.write
    debug.setmetatable("", nil)
    string, math, io, os, debug, coroutine = nil
    local health = script()
    write(health.status, ": ", health.message)`;
  return execFileSync(LUA!, ['-e', 'assert(loadstring(io.read("*a")))()'], { input, encoding: 'utf8' });
}
