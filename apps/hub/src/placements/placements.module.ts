import { Module } from '@nestjs/common';
import { builtinOnly } from '../builtin-only.js';
import { DecisionWriter } from './decision-writer.js';
import { FleetView } from './fleet-view.js';
import { PlacementReconciler } from './placement-reconciler.js';
import { RuleReconciler } from './rule-reconciler.js';

@Module({ providers: [FleetView, DecisionWriter, PlacementReconciler, RuleReconciler].map(builtinOnly) })
export class PlacementsModule {}
