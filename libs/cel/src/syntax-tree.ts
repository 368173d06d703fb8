import type { CelEnv, parse } from '@bufbuild/cel';

export type Expr = NonNullable<ReturnType<typeof parse>['expr']>;

const TYPE_NAMES = ['bool', 'bytes', 'double', 'int', 'list', 'map', 'null_type', 'string', 'type', 'uint'];

export function childrenOf({ exprKind: { case: kind, value } }: Expr): Expr[] {
  const present = (children: (Expr | undefined)[]): Expr[] => children.filter((child) => child !== undefined);
  switch (kind) {
    case 'selectExpr':
      return present([value.operand]);
    case 'callExpr':
      return present([value.target, ...value.args]);
    case 'listExpr':
      return value.elements;
    case 'structExpr':
      return value.entries.flatMap(({ keyKind, value: field }) =>
        present([keyKind.case === 'mapKey' ? keyKind.value : undefined, field]),
      );
    case 'comprehensionExpr':
      return present([value.iterRange, value.accuInit, value.loopCondition, value.loopStep, value.result]);
    default:
      return [];
  }
}

/** The interpreter has no checker, so without this a mistyped name would quietly never be true. */
export function checkNames(expr: Expr, env: CelEnv, variables: readonly string[]): void {
  const { case: kind, value } = expr.exprKind;
  let children = childrenOf(expr);
  if (kind === 'identExpr' && !variables.includes(value.name) && !TYPE_NAMES.includes(value.name)) {
    throw new Error(`undeclared reference to "${value.name}"`);
  }
  // Building a message copies its fields, where no meter sees it.
  if (kind === 'structExpr' && value.messageName) throw new Error(`undeclared type "${value.messageName}"`);
  if (kind === 'callExpr' && /^[A-Za-z]/.test(value.function)) {
    const target = value.target?.exprKind;
    const qualified =
      target?.case === 'identExpr' && env.funcs.find(`${target.value.name}.${value.function}`);
    if (qualified) children = value.args;
    else if (!env.funcs.find(value.function)) throw new Error(`undeclared function "${value.function}"`);
  }
  const inScope = kind === 'comprehensionExpr' ? [...variables, value.iterVar, value.accuVar] : variables;
  for (const child of children) checkNames(child, env, inScope);
}

/** Takes a loop's condition and the steps in one turn, and can stop the loop. */
export const LOOP_TURN = '@turn';
/** Takes what a loop ranges over, which is copied whole however soon the loop ends. */
export const LOOP_RANGE = '@range';

/** Makes every loop pay for its turns. Returns the number of nodes in the expression. */
export function meterLoops(expr: Expr): number {
  const sizes = new Map(childrenOf(expr).map((child) => [child, meterLoops(child)]));
  const { case: kind, value: loop } = expr.exprKind;
  if (kind === 'comprehensionExpr' && loop.loopCondition && loop.loopStep && loop.iterRange) {
    const steps = BigInt(1 + (sizes.get(loop.loopStep) ?? 0));
    const constantKind = { case: 'int64Value' as const, value: steps };
    const amount: Expr = {
      ...expr,
      exprKind: { case: 'constExpr', value: { $typeName: 'cel.expr.Constant', constantKind } },
    };
    loop.loopCondition = callOf(LOOP_TURN, loop.loopCondition, amount);
    loop.iterRange = callOf(LOOP_RANGE, loop.iterRange);
  }
  return [...sizes.values()].reduce((sum, size) => sum + size, 1);
}

function callOf(name: string, first: Expr, ...rest: Expr[]): Expr {
  const call = { $typeName: 'cel.expr.Expr.Call' as const, function: name, args: [first, ...rest] };
  return { ...first, exprKind: { case: 'callExpr', value: call } };
}
