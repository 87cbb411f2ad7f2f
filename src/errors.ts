/** A failure that is no bug: it is shown as its lines, without a stack. */
export abstract class ExpectedError extends Error {
  readonly lines: readonly string[];

  constructor(message: string | readonly string[]) {
    const lines = [message].flat();
    super(lines.join('\n'));
    this.lines = lines;
  }
}

/** Bad arguments, policy or snapshot. Nothing was touched; the exit code is 2. */
export class InputError extends ExpectedError {}

/** The cluster could not be read or written, or the run was cut short. The exit code is 1. */
export class ClusterError extends ExpectedError {}
