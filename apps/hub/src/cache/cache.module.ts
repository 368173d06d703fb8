import { Global, Module } from '@nestjs/common';
import { Heartbeats } from './heartbeats.js';
import { HubCache } from './hub-cache.js';
import { HubContact } from './hub-contact.js';

const PROVIDERS = [HubCache, HubContact, Heartbeats];

@Global()
@Module({ providers: PROVIDERS, exports: PROVIDERS })
export class CacheModule {}
