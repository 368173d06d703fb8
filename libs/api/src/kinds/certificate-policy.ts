import { z } from 'zod';
import { kubeObjectSchema } from './common.js';
import { namespaceSelectorSchema, severitySchema, templateRemediationSchema } from './template-fields.js';

const certificatePolicySpecSchema = z.object({
  remediationAction: templateRemediationSchema,
  severity: severitySchema,
  namespaceSelector: namespaceSelectorSchema.optional(),
  labelSelector: z.record(z.string(), z.string()).optional().describe('Labels that the Secrets must have.'),
  minimumDuration: z.string().optional().describe('The least time that a certificate may have left.'),
  minimumCADuration: z.string().optional().describe('The least time that a CA certificate may have left.'),
  maximumDuration: z.string().optional().describe('The longest lifetime that a certificate may have.'),
  maximumCADuration: z.string().optional().describe('The longest lifetime that a CA certificate may have.'),
  allowedSANPattern: z.string().optional().describe('A regular expression that every DNS name must match.'),
  disallowedSANPattern: z.string().optional().describe('A regular expression that no DNS name may match.'),
});

const certificateSchema = z.object({
  secretName: z.string().optional().describe('The Secret that holds it.'),
  expiration: z.string().optional().describe('When it expires.'),
  expiry: z.number().optional().describe('The time that it has left, in nanoseconds.'),
  ca: z.boolean().optional().describe('Whether it is a CA certificate.'),
  duration: z.number().optional().describe('Its lifetime, in nanoseconds.'),
  sans: z.array(z.string()).optional().describe('Its DNS names.'),
});

const namespaceDetailsSchema = z.object({
  nonCompliantCertificates: z.int().optional().describe('How many certificates violate the policy.'),
  nonCompliantCertificatesList: z
    .record(z.string(), certificateSchema)
    .optional()
    .describe('Those, by name.'),
  message: z.string().optional().describe('The result for the namespace.'),
});

const certificatePolicyStatusSchema = z.object({
  compliant: z.string().optional().describe('Compliant or NonCompliant.'),
  compliancyDetails: z
    .record(z.string(), namespaceDetailsSchema)
    .optional()
    .describe('Results by namespace.'),
});

export const certificatePolicySchema = kubeObjectSchema
  .extend({
    spec: certificatePolicySpecSchema.describe('Which certificates to check, and for what.'),
    status: certificatePolicyStatusSchema.optional().describe('The result of the last evaluation.'),
  })
  .describe('Reports certificates in Secrets that expire soon, live too long or have the wrong names.');

export type CertificatePolicy = z.infer<typeof certificatePolicySchema>;
export type CertificatePolicySpec = z.infer<typeof certificatePolicySpecSchema>;
export type CertificatePolicyStatus = z.infer<typeof certificatePolicyStatusSchema>;
