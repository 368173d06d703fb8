import { BadRequestException, type ArgumentMetadata, type PipeTransform } from '@nestjs/common';
import { ZodType } from 'zod';

const MAX_ISSUES = 5;

/** Parses a body or a query by the schema that its parameter declares. */
export class SchemaPipe implements PipeTransform {
  transform(value: unknown, { schema, type }: ArgumentMetadata): unknown {
    return schema instanceof ZodType ? parsed(schema, value, type) : value;
  }
}

export function parsed<T>(schema: ZodType<T>, value: unknown, where: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, MAX_ISSUES);
  throw new BadRequestException(
    issues.map(({ path, message }) => `${[where, ...path.map(String)].join('.')}: ${message}`).join('; '),
  );
}
