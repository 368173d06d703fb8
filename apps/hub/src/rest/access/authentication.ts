import { HttpException, Injectable, UnauthorizedException } from '@nestjs/common';
import type { Request } from 'express';
import { digest, KINDS } from '#api';
import { KubeClient } from '#kube';
import { REST_LIMITS } from '#steering';
import { ExpiringCache, remembered } from './expiring-cache.js';
import type { Caller } from './permission.js';
import { RateLimit } from './rate-limit.js';
import { review } from './review.js';

const MAX_TOKENS = 10_000;
const FAMILIAR_FOR_MS = 3_600_000;

interface Verdict {
  authenticated?: boolean;
  user?: Caller;
  error?: string;
}

/** Finds who is calling, by TokenReview. Only digests of tokens are kept. */
@Injectable()
export class Authentication {
  readonly #verdicts = new ExpiringCache<Promise<Verdict>>(REST_LIMITS.reviewCacheSeconds * 1000, MAX_TOKENS);
  /** Behind a proxy all callers share an address, and one's bad tokens must not lock the others out. */
  readonly #familiar = new ExpiringCache<true>(FAMILIAR_FOR_MS, MAX_TOKENS);
  readonly #badTokens = new RateLimit(REST_LIMITS.badTokenBurst, REST_LIMITS.badTokensPerSecond);

  constructor(private readonly client: KubeClient) {}

  async callerOf(request: Request): Promise<Caller> {
    const token = tokenIn(request);
    const key = digest(token);
    const address = request.socket.remoteAddress ?? '';
    // Charged before the review and given back after it, so that a flood cannot outrun its own verdicts.
    const charged = !this.#familiar.get(key) && !this.#verdicts.get(key);
    if (charged && !this.#badTokens.spend(address)) {
      throw new HttpException('Too many unknown tokens have come from this address. Try again shortly.', 429);
    }
    const {
      authenticated,
      user,
      error = '',
    } = await remembered(this.#verdicts, key, () =>
      review<Verdict>(this.client, KINDS.TokenReview, { token }),
    );
    if (!authenticated || !user) {
      // The rest of the API server's words are about its own set-up, and not for a caller whom it does not know.
      throw new UnauthorizedException(
        /\bexpired\b/i.test(error)
          ? 'This token has expired. Get a new one.'
          : "The hub's API server does not accept this token.",
      );
    }
    if (charged) this.#badTokens.spend(address, -1);
    this.#familiar.set(key, true);
    return user;
  }
}

/** An authenticating proxy may pass the token on in a header of its own. It is reviewed like any other. */
export function tokenIn(request: Request): string {
  const bearer = /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1];
  const token = bearer ?? request.get('x-forwarded-access-token');
  if (token && token.length <= REST_LIMITS.tokenLength) return token;
  throw new UnauthorizedException('Send a Kubernetes token in the header "Authorization: Bearer <token>".');
}
