import { z } from 'zod';
import { labelSelectorSchema } from './common.js';

export const templateRemediationSchema = z
  .enum(['Inform', 'inform', 'Enforce', 'enforce'])
  .meta({ default: 'inform' })
  .optional()
  .describe('Whether to report or to correct. Inside a Policy, informOnly is valid too.');

export const severitySchema = z
  .enum(['low', 'Low', 'medium', 'Medium', 'high', 'High', 'critical', 'Critical'])
  .optional()
  .describe('How much a violation matters. It is for people, and changes nothing.');

export const namespaceSelectorSchema = labelSelectorSchema
  .extend({
    include: z.array(z.string().min(1)).optional().describe('Globs; a namespace must match one.'),
    exclude: z.array(z.string().min(1)).optional().describe('Globs; a namespace must match none.'),
    terminatingInclusion: z
      .enum(['Default', 'IfMatch', 'Never'])
      .optional()
      .describe('Never leaves out namespaces that are being deleted.'),
  })
  .describe('The namespaces to look in.');
