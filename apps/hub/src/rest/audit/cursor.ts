import type { Response } from 'express';
import type { z } from 'zod';
import { SteeringError } from '#steering';

export interface ExportPage<Item> {
  items: Item[];
  continue?: string;
}

export function tokenOf(cursor: readonly unknown[]): string {
  return Buffer.from(JSON.stringify(cursor)).toString('base64url');
}

/** Names the next page, if there is one, in the Link header: the same query, from `token` on. */
export function linkToNext(response: Response, query: object, token: string | undefined): void {
  if (!token) return;
  const next = Object.entries({ ...query, continue: token }).map(([name, value]): [string, string] => [
    name,
    String(value),
  ]);
  response.links({ next: `?${new URLSearchParams(next).toString()}` });
}

export function cursorIn<T>(token: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(Buffer.from(token, 'base64url').toString()));
  } catch {
    throw badContinue();
  }
}

export function badContinue(): SteeringError {
  return new SteeringError(
    'bad-continue',
    'continue: not a token from a recent page. Start again without it.',
  );
}
