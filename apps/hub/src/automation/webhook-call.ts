import { Webhook } from 'standardwebhooks';
import type { AutomationWebhook } from '#api';
import type { Credentials } from '../outbound/credentials.js';
import { OutboundError } from '../outbound/errors.js';
import type { Call } from '../outbound/outbound-client.js';
import type { Notice } from './notices.js';

const SLACK_ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** One attempt. Its signature covers the time of sending, so each attempt needs a new one. */
export function webhookCall(
  webhook: AutomationWebhook,
  credentials: Credentials,
  notice: Notice,
  nowMs: number,
): Call {
  const url = webhook.url ?? credentials.url;
  if (!url) throw new OutboundError(`set webhook.url, or add the key url to Secret ${webhook.secretName}`);
  const isSlack = webhook.format === 'Slack';
  const body = JSON.stringify(isSlack ? slackMessage(notice) : cloudEvent(notice));
  const { signingKey } = credentials;
  const headers = {
    'content-type': isSlack ? 'application/json' : 'application/cloudevents+json',
    'webhook-id': notice.id,
    'webhook-timestamp': String(Math.floor(nowMs / 1000)),
    ...(signingKey && { 'webhook-signature': signer(signingKey).sign(notice.id, new Date(nowMs), body) }),
  };
  return { url, urlIsSecret: webhook.url === undefined, method: 'POST', headers, body, credentials };
}

function cloudEvent(notice: Notice): object {
  return { specversion: '1.0', datacontenttype: 'application/json', ...notice };
}

/** Messages quote what clusters report, which must not turn into a mention, a link or markup. */
function slackMessage({ subject, data: { message, by } }: Notice): object {
  const text = `${subject}: ${message}${typeof by === 'string' ? ` (by ${by})` : ''}`;
  return { text: text.replace(/[&<>]/g, (char) => SLACK_ESCAPES[char] ?? char), mrkdwn: false };
}

function signer(key: string): Webhook {
  try {
    return new Webhook(key);
  } catch {
    throw new OutboundError("the Secret's signingKey must be whsec_ and then base64");
  }
}
