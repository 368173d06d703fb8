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

/** The interpreter has no checker, so without this a mistyped name would quietly match no cluster. */
export function checkNames(expr: Expr, env: CelEnv, variables: readonly string[]): void {
  const { case: kind, value } = expr.exprKind;
  let children = childrenOf(expr);
  if (kind === 'identExpr' && !variables.includes(value.name) && !TYPE_NAMES.includes(value.name)) {
    throw new Error(`undeclared reference to "${value.name}"`);
  }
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

/** Passes the condition of every loop through a function of one argument, which can then stop the loop. */
export function meterLoops(expr: Expr, functionName: string): void {
  for (const child of childrenOf(expr)) meterLoops(child, functionName);
  const { case: kind, value: loop } = expr.exprKind;
  if (kind !== 'comprehensionExpr' || !loop.loopCondition) return;
  const call = {
    $typeName: 'cel.expr.Expr.Call' as const,
    function: functionName,
    args: [loop.loopCondition],
  };
  loop.loopCondition = { ...loop.loopCondition, exprKind: { case: 'callExpr', value: call } };
}
