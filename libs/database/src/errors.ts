/** The database cannot be used now. A write that fails this way may have been applied. */
export class DatabaseError extends Error {
  /** @param code Only where the driver failed: PostgreSQL's code or the socket's, or else empty. */
  constructor(
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

/** Whether the schema, or one of its tables, is not there. */
export function lacksSchema(error: unknown): boolean {
  return error instanceof DatabaseError && (error.code === '42P01' || error.code === '3F000');
}

export function closedError(): DatabaseError {
  return new DatabaseError('the database has been restarted or restored, and no hub has checked it yet');
}
