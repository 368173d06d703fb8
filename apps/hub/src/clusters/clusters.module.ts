import { Module } from '@nestjs/common';
import { builtinOnly } from '../builtin-only.js';
import { ClusterReconciler } from './cluster-reconciler.js';
import { ClusterSetReconciler } from './cluster-set-reconciler.js';
import { LeaseMonitor } from './lease-monitor.js';

@Module({ providers: [LeaseMonitor, ClusterReconciler, ClusterSetReconciler].map(builtinOnly) })
export class ClustersModule {}
