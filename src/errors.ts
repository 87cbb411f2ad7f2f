/** Bad arguments, policy or snapshot. Nothing was touched; the exit code is 2. */
export class InputError extends Error {}

/** The cluster could not be read or written. The exit code is 1. */
export class ClusterError extends Error {}
