import { Global, Module } from '@nestjs/common';
import { Standstill } from '../health/standstill.js';
import { CrdCheck } from './crd-check.js';
import { Heartbeats } from './heartbeats.js';
import { HubCache } from './hub-cache.js';
import { HubContact } from './hub-contact.js';

const PROVIDERS = [HubCache, HubContact, Heartbeats, CrdCheck, Standstill];

@Global()
@Module({ providers: PROVIDERS, exports: PROVIDERS })
export class CacheModule {}
