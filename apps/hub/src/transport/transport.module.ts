import { Global, Module } from '@nestjs/common';
import { KubeTransport } from './kube-transport.js';

/** Injects the `ReplicaTransport`. Nothing else in the hub reads or writes a replica. */
export const TRANSPORT = Symbol('ReplicaTransport');

@Global()
@Module({ providers: [{ provide: TRANSPORT, useClass: KubeTransport }], exports: [TRANSPORT] })
export class TransportModule {}
