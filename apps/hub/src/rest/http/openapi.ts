import {
  applyDecorators,
  Controller,
  Get,
  HttpCode,
  Injectable,
  type INestApplication,
} from '@nestjs/common';
import {
  ApiOperation,
  ApiResponse,
  ApiTags,
  DocumentBuilder,
  SwaggerModule,
  type OpenAPIObject,
} from '@nestjs/swagger';
import { z, type ZodType } from 'zod';
import { problemSchema } from '#steering/schemas';
import { Needs } from '../access/permission.js';

/** Documents a route, and what it answers with. */
export function Answers(summary: string, standardSchema: ZodType): MethodDecorator {
  return applyDecorators(
    HttpCode(200),
    Operation(summary),
    ApiResponse({ status: 200, description: 'OK', standardSchema }),
  );
}

export function AnswersCsv(summary: string): MethodDecorator {
  const content = { 'text/csv': { schema: { type: 'string' } } };
  const description = 'The Link header names the next page. Only the first has a header row.';
  return applyDecorators(Operation(summary), ApiResponse({ status: 200, description, content }));
}

export function Streams(summary: string, events: string): MethodDecorator {
  const content = { 'text/event-stream': { schema: { type: 'string' } } };
  return applyDecorators(Operation(summary), ApiResponse({ status: 200, description: events, content }));
}

function Operation(summary: string): MethodDecorator {
  const content = { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } };
  return applyDecorators(
    ApiOperation({ summary }),
    ApiResponse({ status: 'default', description: 'A problem', content }),
  );
}

/** The API's description, made from its routes when it is first asked for. */
@Injectable()
export class ApiDescription {
  #app?: INestApplication;
  #document?: OpenAPIObject;

  describes(app: INestApplication): void {
    this.#app = app;
  }

  get document(): OpenAPIObject {
    if (this.#app === undefined) throw new Error('setUpRest was not called');
    return (this.#document ??= describe(this.#app));
  }
}

function describe(app: INestApplication): OpenAPIObject {
  const base = new DocumentBuilder()
    .setTitle('Tranche')
    .setDescription('Watch and steer policy rollouts. `x-permission` says what each route needs.')
    .setVersion('v1')
    .addBearerAuth({ type: 'http', bearerFormat: 'Kubernetes token' })
    .build();
  const document = SwaggerModule.createDocument(app, base, {
    operationIdFactory: (_, method) => method,
    standardSchemaConverter: (schema) => converted(schema as ZodType),
  });
  const paths = Object.entries(document.paths).filter(([path]) => path.startsWith('/api/'));
  const schemas = {
    ...document.components?.schemas,
    Problem: converted(z.object(problemSchema.shape)).schema,
  };
  return { ...document, paths: Object.fromEntries(paths), components: { ...document.components, schemas } };
}

/** Answers are described as open objects, so that a field added later breaks no generated client. */
function converted(source: ZodType): { schema: object; components?: Record<string, object> } {
  const { definitions, ...schema } = z.toJSONSchema(source, {
    target: 'openapi-3.0',
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { schema, components: definitions as Record<string, object> | undefined };
}

@ApiTags('meta')
@Controller('api/v1')
export class OpenApiController {
  constructor(private readonly description: ApiDescription) {}

  @Get('openapi.json')
  @Needs('nothing')
  @Answers('This document', z.looseObject({}))
  getOpenApi(): OpenAPIObject {
    return this.description.document;
  }
}
