import type { z } from 'zod';
import { auditRecordSchema } from '../kinds/audit-record.js';
import { certificatePolicySchema } from '../kinds/certificate-policy.js';
import { managedClusterSetBindingSchema, managedClusterSetSchema } from '../kinds/cluster-set.js';
import { configurationPolicySchema } from '../kinds/configuration-policy.js';
import { changeFreezeSchema, fleetStrategySchema, policyExceptionSchema } from '../kinds/fleet-rules.js';
import {
  addOnPlacementScoreSchema,
  clusterClaimSchema,
  managedClusterSchema,
} from '../kinds/managed-cluster.js';
import { operatorPolicySchema } from '../kinds/operator-policy.js';
import { placementBindingSchema } from '../kinds/placement-binding.js';
import { placementRuleSchema } from '../kinds/placement-rule.js';
import { placementDecisionSchema, placementSchema } from '../kinds/placement.js';
import { policyAutomationSchema } from '../kinds/policy-automation.js';
import { policyOverrideSchema } from '../kinds/policy-override.js';
import { policySetSchema } from '../kinds/policy-set.js';
import { policySchema } from '../kinds/policy.js';
import { CLUSTER_CONDITIONS } from '../names.js';
import type { CUSTOM_KINDS } from '../resources.js';
import { ROLLED_OUT_CONDITION } from '../rollout/names.js';
import { policyRolloutSchema } from '../rollout/policy-rollout.js';

export type CustomKind = keyof typeof CUSTOM_KINDS;

export interface PrinterColumn {
  name: string;
  type: string;
  jsonPath: string;
  priority?: number;
}

interface CatalogEntry {
  schema: z.ZodType;
  shortNames?: string[];
  columns?: PrinterColumn[];
  /** Whether a Policy may carry the kind as a template. */
  template?: boolean;
}

const column = (name: string, jsonPath: string, type = 'string'): PrinterColumn => ({ name, type, jsonPath });
const wideColumn = (name: string, jsonPath: string): PrinterColumn => ({
  ...column(name, jsonPath),
  priority: 1,
});
const condition = (type: string, field = 'status'): string =>
  `.status.conditions[?(@.type=="${type}")].${field}`;

const compliance = column('Compliance state', '.status.compliant');
const progress = [column('Rollout', '.status.rolloutStatus'), column('Progress', '.status.progress')];
const rolledOut = [
  column('Reason', condition(ROLLED_OUT_CONDITION, 'reason')),
  wideColumn('Message', condition(ROLLED_OUT_CONDITION, 'message')),
];

export const CATALOG: Record<CustomKind, CatalogEntry> = {
  Policy: {
    schema: policySchema,
    shortNames: ['plc'],
    columns: [column('Remediation action', '.spec.remediationAction'), compliance, ...progress, ...rolledOut],
  },
  PolicySet: {
    schema: policySetSchema,
    shortNames: ['plcset'],
    columns: [compliance, ...progress, ...rolledOut],
  },
  PlacementBinding: {
    schema: placementBindingSchema,
    shortNames: ['pb'],
    columns: [column('Placement', '.placementRef.name')],
  },
  PolicyAutomation: {
    schema: policyAutomationSchema,
    shortNames: ['plca'],
    columns: [
      column('Policy', '.spec.policyRef'),
      wideColumn('Set', '.spec.policySetRef'),
      column('Mode', '.spec.mode'),
      column('Ready', condition('Ready')),
      wideColumn('Message', condition('Ready', 'message')),
    ],
  },
  ConfigurationPolicy: { schema: configurationPolicySchema, template: true, columns: [compliance] },
  CertificatePolicy: { schema: certificatePolicySchema, template: true, columns: [compliance] },
  OperatorPolicy: { schema: operatorPolicySchema, template: true, columns: [compliance] },
  ManagedCluster: {
    schema: managedClusterSchema,
    shortNames: ['mcl', 'mcls'],
    columns: [
      column('Hub accepted', '.spec.hubAcceptsClient', 'boolean'),
      column('Joined', condition(CLUSTER_CONDITIONS.joined)),
      column('Available', condition(CLUSTER_CONDITIONS.available)),
      column('Version', '.status.version.kubernetes'),
    ],
  },
  ManagedClusterSet: {
    schema: managedClusterSetSchema,
    shortNames: ['mclset', 'mclsets'],
    columns: [column('Empty', condition('ClusterSetEmpty'))],
  },
  ManagedClusterSetBinding: {
    schema: managedClusterSetBindingSchema,
    shortNames: ['mclsetbinding', 'mclsetbindings'],
    columns: [column('Bound', condition('Bound'))],
  },
  ClusterClaim: { schema: clusterClaimSchema, columns: [column('Value', '.spec.value')] },
  AddOnPlacementScore: { schema: addOnPlacementScoreSchema },
  Placement: {
    schema: placementSchema,
    columns: [
      column('Succeeded', condition('PlacementSatisfied')),
      column('Reason', condition('PlacementSatisfied', 'reason')),
      column('SelectedClusters', '.status.numberOfSelectedClusters', 'integer'),
      wideColumn('Message', condition('PlacementSatisfied', 'message')),
    ],
  },
  PlacementDecision: { schema: placementDecisionSchema },
  PlacementRule: {
    schema: placementRuleSchema,
    columns: [column('Replicas', '.spec.clusterReplicas', 'integer')],
  },
  PolicyRollout: {
    schema: policyRolloutSchema,
    shortNames: ['pro'],
    columns: [...progress, column('Reason', '.status.reason'), wideColumn('Message', '.status.message')],
  },
  RolloutRecord: {
    schema: auditRecordSchema,
    columns: [
      column('Subject', '.spec.subject.name'),
      column('Outcome', '.spec.outcome'),
      column('Started', '.spec.startedAt'),
      wideColumn('Revision', '.spec.revision'),
    ],
  },
  PolicyOverride: {
    schema: policyOverrideSchema,
    columns: [column('Tier', '.spec.executionTier', 'integer'), column('Valid', condition('Valid'))],
  },
  FleetStrategy: {
    schema: fleetStrategySchema,
    columns: [column('Mode', '.spec.mode'), column('Type', '.spec.rolloutStrategy.type')],
  },
  ChangeFreeze: {
    schema: changeFreezeSchema,
    columns: [column('From', '.spec.from'), column('Until', '.spec.until'), column('Reason', '.spec.reason')],
  },
  PolicyException: {
    schema: policyExceptionSchema,
    columns: [
      column('Action', '.spec.action'),
      column('Until', '.spec.until'),
      column('Reason', '.spec.reason'),
    ],
  },
};
