import { z } from 'zod';
import { DURATION_PATTERN } from './names.js';

const duration = z
  .string()
  .max(32)
  .regex(new RegExp(`^${DURATION_PATTERN}$`));

const groups = z
  .array(z.string().min(1).max(253))
  .max(100)
  .optional()
  .describe('The groups or waves that this covers. Default: all.');

const url = z
  .string()
  .max(2048)
  .regex(/^https?:\/\/[^\s]+$/);

export const windowSchema = z.object({
  schedule: z.string().max(128).describe('When it opens: a five-field cron expression.'),
  duration: duration.describe('How long it stays open, such as 4h.'),
  timeZone: z.string().max(64).optional().describe('The IANA time zone of the schedule. Default UTC.'),
  groups,
});

export const checkSchema = z
  .object({
    name: z
      .string()
      .max(63)
      .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/)
      .describe('A name that is unique in this strategy.'),
    groups,
    interval: duration.optional().describe('The time between two runs. Default 30s, at least 1s.'),
    initialDelay: duration
      .optional()
      .describe("How long after a wave's clusters have succeeded the first run comes. Default: at once."),
    failureLimit: z
      .int()
      .min(0)
      .max(1000)
      .optional()
      .describe("How many runs may fail in a wave's soak without breaking it. Default 0."),
    secretName: z
      .string()
      .max(253)
      .optional()
      .describe('A Secret in this namespace that holds a token, or a username and a password.'),
    prometheus: z
      .object({
        url: url.describe("The server's base URL."),
        query: z.string().min(1).max(4096).describe('An instant query. Every sample must be in bounds.'),
        min: z.number().optional().describe('The lowest value that passes.'),
        max: z.number().optional().describe('The highest value that passes.'),
      })
      .meta({
        'x-kubernetes-validations': [{ rule: 'has(self.min) || has(self.max)', message: 'needs min or max' }],
      })
      .optional()
      .describe('Passes when a Prometheus query stays within a threshold.'),
    http: z
      .object({
        url: url.describe('The URL to call.'),
        method: z.enum(['GET', 'POST']).optional().describe('Default GET. POST sends the wave as JSON.'),
        expectStatus: z.int().min(100).max(599).optional().describe('Default: any 2xx.'),
      })
      .optional()
      .describe('Passes when an HTTP call gives the expected status.'),
  })
  .meta({
    'x-kubernetes-validations': [
      { rule: 'has(self.prometheus) != has(self.http)', message: 'needs exactly one of prometheus and http' },
    ],
  });

export type RolloutWindow = z.infer<typeof windowSchema>;
export type RolloutCheck = z.infer<typeof checkSchema>;
