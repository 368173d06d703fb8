import { printable } from '#api';
import type { RolloutDetail } from '#steering';
import { formatName } from '../names.js';
import { indent } from '../output.js';
import { nameOfRollout } from './rollouts.js';

/** The commands that move a rollout on, ready to paste, or nothing if it needs none. */
export function nextSteps(rollout: RolloutDetail): string {
  const steps = stepsFor(rollout).map((words) => ['tranche', ...words, '-n', rollout.namespace]);
  if (steps.length === 0) return '';
  return `Next:\n${indent(printable(steps.map((words) => words.map(shellWord).join(' ')).join('\n')))}`;
}

function stepsFor(rollout: RolloutDetail): string[][] {
  const name = formatName(rollout.owner);
  const bound = ['--rollout-uid', rollout.rolloutUID];
  const steps = (rollout.governedBy ?? []).map((set) => ['status', nameOfRollout(set)]);
  const offered = new Set(rollout.offers.map((offer) => offer.order));
  const wave = rollout.offers.find((offer) => offer.order === 'approve')?.group;
  if (wave !== undefined && rollout.reason === 'WaitingForApproval') {
    steps.push(['diff', name, '--wave', wave], ['approve', name, wave, ...bound]);
  }
  if (offered.has('resume')) steps.push(['resume', name]);
  const goesBack = rollout.offers.some(({ order, to }) => order === 'rollback' && to === undefined);
  if (goesBack && rollout.rolloutStatus === 'Failed') steps.push(['rollback', name, ...bound]);
  // After a rollback, a retry would release the very change that was given up.
  if (rollout.reason === 'RolledBack' || rollout.reason === 'RollbackFailed') steps.push(['leftovers', name]);
  else if (offered.has('retry')) steps.push(['retry', name, ...bound]);
  if (rollout.removal) steps.push(['confirm-removal', name, rollout.removal.token]);
  return steps;
}

function shellWord(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
