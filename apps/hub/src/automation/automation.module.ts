import { Module } from '@nestjs/common';
import { OutboundModule } from '../outbound/outbound.module.js';
import { RolloutsModule } from '../rollouts/rollouts.module.js';
import { AutomationReconciler } from './automation-reconciler.js';
import { Automations } from './automations.js';
import { Courier } from './courier.js';
import { JobLauncher } from './job-launcher.js';
import { Subjects } from './subjects.js';

/** A change flows `Automations`, `AutomationReconciler`, `decide`, `Courier`. Rollouts know nothing of it. */
@Module({
  imports: [OutboundModule, RolloutsModule],
  providers: [AutomationReconciler, Automations, Courier, JobLauncher, Subjects],
})
export class AutomationModule {}
