import { Module } from '@nestjs/common';
import { HUB_OPTIONS, type HubOptions } from '../options.js';
import { AllowList } from './allow-list.js';
import { CredentialReader } from './credentials.js';
import { OutboundClient } from './outbound-client.js';

@Module({
  providers: [
    CredentialReader,
    {
      provide: OutboundClient,
      inject: [HUB_OPTIONS],
      useFactory: ({ allowHost }: HubOptions) => new OutboundClient(new AllowList(allowHost)),
    },
  ],
  exports: [CredentialReader, OutboundClient],
})
export class OutboundModule {}
