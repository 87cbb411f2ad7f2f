import { setFlagsFromString } from 'node:v8';

/**
 * V8 optimizes for programs that run for long. Here its compiler would take a third of a run's CPU, on the same few
 * cores. Call this once Node's own modules are loaded, since their saved bytecode holds only for the default flags.
 */
export function tuneForShortRun(): void {
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');
  setFlagsFromString('--no-turbo-loop-peeling');
}
