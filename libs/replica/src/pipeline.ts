import { dependenciesStage } from './dependencies.js';
import { hubTemplatesStage } from './hub-templates/stage.js';
import { overridesStage } from './overrides/stage.js';
import type { FleetStage, Stage } from './stage.js';

const remediationStage: FleetStage = {
  name: 'remediation',
  priority: 400,
  scope: 'fleet',
  apply: (spec, { enforce }) =>
    enforce && spec.remediationAction !== 'Enforce' ? { ...spec, remediationAction: 'enforce' } : spec,
};

/** Every stage that makes a copy, in order. Stamping, and holding a copy at inform, come after them. */
export const STAGES: readonly Stage[] = [
  dependenciesStage,
  hubTemplatesStage,
  overridesStage,
  remediationStage,
].sort((a, b) => a.priority - b.priority);
