import { HttpException, Injectable } from '@nestjs/common';
import type { Request } from 'express';
import type { Resource } from '#api';
import { KubeClient, KubeError, type ObjectRef } from '#kube';
import { ruleView, type Rule, type RuleObject } from '#steering';
import { tokenIn } from '../access/authentication.js';
import { targetOf } from '../access/permission.js';
import { found } from '../http/targets.js';

/** A misspelt field must not be dropped: a freeze's lost `from` or an exception's lost selector widens it. */
const STRICT = { fieldValidation: 'Strict' } as const;

/**
 * Reads and writes the fleet's rules with the caller's own token. The hub has no right to write them, and the API
 * server's validation, admission and audit log see the caller.
 */
@Injectable()
export class RuleDesk {
  constructor(private readonly client: KubeClient) {}

  list(resource: Resource, request: Request): Promise<Rule[]> {
    return this.#as(request, async (client, { namespace }) =>
      (await client.list<RuleObject>(resource, { namespace })).map((rule) => ruleView(rule, new Date())),
    );
  }

  async get(resource: Resource, request: Request): Promise<Rule> {
    return ruleView(await this.#read(resource, request), new Date());
  }

  create(resource: Resource, request: Request, { name, spec }: Pick<Rule, 'name' | 'spec'>): Promise<Rule> {
    const { apiVersion, kind } = resource;
    return this.#as(request, async (client, { namespace }) => {
      const rule = { apiVersion, kind, metadata: { namespace, name }, spec };
      return ruleView(await client.create(resource, rule, STRICT), new Date());
    });
  }

  async replace(resource: Resource, request: Request, spec: Rule['spec']): Promise<Rule> {
    const rule = { ...(await this.#read(resource, request)), spec };
    return ruleView(await this.#as(request, (client) => client.update(resource, rule, STRICT)), new Date());
  }

  async delete(resource: Resource, request: Request): Promise<Rule> {
    const rule = await this.#read(resource, request);
    await this.#as(request, (client, target) => client.delete(resource, target));
    return ruleView(rule, new Date());
  }

  #read(resource: Resource, request: Request): Promise<RuleObject> {
    return this.#as(request, async (client, target) =>
      found(await client.get<RuleObject>(resource, target), resource, target),
    );
  }

  /** What the API server refuses the caller is the caller's to read. */
  async #as<T>(request: Request, work: (client: KubeClient, target: ObjectRef) => Promise<T>): Promise<T> {
    const { namespace, name = '' } = targetOf(request);
    try {
      return await work(this.client.withToken(tokenIn(request)), { namespace, name });
    } catch (error) {
      throw error instanceof KubeError && !error.transient
        ? new HttpException(error.message, error.status)
        : error;
    }
  }
}
