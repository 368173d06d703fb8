import type { Variable } from './ast.js';

/** The variables visible at a point of one template, while it is parsed. */
export class Scope {
  readonly #visible = new Map<string, Variable>([['$', { name: '$', slot: 0 }]]);
  readonly #shadowed: [string, Variable | undefined][] = [];
  #slots = 1;
  loops = 0;

  find(name: string): Variable | undefined {
    return this.#visible.get(name);
  }

  declare(name: string): Variable {
    return this.#show({ name, slot: this.#slots++ });
  }

  assign(name: string): Variable {
    return this.find(name) ?? this.#show({ name, slot: undefined });
  }

  /** Variables declared by `parse` are gone when it returns. */
  nested<T>(parse: () => T): T {
    const mark = this.#shadowed.length;
    const result = parse();
    for (const [name, outer] of this.#shadowed.splice(mark).reverse()) {
      if (outer) this.#visible.set(name, outer);
      else this.#visible.delete(name);
    }
    return result;
  }

  #show(variable: Variable): Variable {
    this.#shadowed.push([variable.name, this.find(variable.name)]);
    this.#visible.set(variable.name, variable);
    return variable;
  }
}
