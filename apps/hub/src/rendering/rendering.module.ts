import { Module } from '@nestjs/common';
import { Copies } from './copies.js';
import { EncryptionKeys } from './encryption-keys.js';
import { ObjectWatches } from './object-watches.js';
import { OverrideStatus } from './override-status.js';

@Module({ providers: [Copies, EncryptionKeys, ObjectWatches, OverrideStatus], exports: [Copies] })
export class RenderingModule {}
