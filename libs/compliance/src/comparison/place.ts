import type { Schema } from './schema.js';

/** Maps whose keys are the user's own, so that a key says nothing about its value. */
const FREE_TEXT = /^\.(data|stringData)\.|\.(labels|annotations|matchLabels|nodeSelector)\./;
/** Where Kubernetes keeps quantities. Custom kinds copy these names, often with no schema for them. */
const USUAL_QUANTITY = new RegExp(
  [
    String.raw`\.(limits|requests|hard|used|capacity|allocatable|allocatedResources|overhead|podFixed)\.[^[]+$`,
    String.raw`\.limits\[]\.(default|defaultRequest|max|min|maxLimitRequestRatio)\.`,
    String.raw`\.(sizeLimit|divisor|averageValue)$`,
    String.raw`\.metrics\[]\.\w+\.target\.value$`,
  ].join('|'),
);

/** A position in an object, such as `.spec.containers[].env`, and what its kind's schema says of it. */
export class Place {
  constructor(
    private readonly schema?: Schema,
    readonly path = '',
  ) {}

  field(key: string): Place {
    return new Place(this.schema?.properties?.get(key) ?? this.schema?.values, `${this.path}.${key}`);
  }

  get item(): Place {
    return new Place(this.schema?.items, `${this.path}[]`);
  }

  get listKeys(): string[] {
    return this.schema?.listKeys ?? [];
  }

  /** A schema gives every required field its zero value as a default, which means nothing. */
  get default(): unknown {
    return this.schema?.default || undefined;
  }

  get holdsQuantity(): boolean {
    return this.schema?.isQuantity === true || (USUAL_QUANTITY.test(this.path) && !FREE_TEXT.test(this.path));
  }
}
