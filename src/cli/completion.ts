// yargs' own completer does not see the options of a default command.
import {
  CLEANUP_OPTIONS,
  FORMATS,
  LOG_OPTIONS,
  PLAN_OPTIONS,
  RUN_OPTIONS,
  SNAPSHOT_OPTIONS,
  SOURCE_OPTIONS,
} from './options.ts';

const COMMANDS: Readonly<Record<string, object>> = {
  init: SOURCE_OPTIONS,
  validate: {},
  convert: {},
  snapshot: SNAPSHOT_OPTIONS,
  explain: PLAN_OPTIONS,
  cleanup: CLEANUP_OPTIONS,
  version: {},
  completion: {},
};

/** The choices for the last of `words`. With none, the shell offers files. */
export function complete(words: readonly string[]): readonly string[] {
  const [command = ''] = words;
  const previous = words.at(-2);
  if (previous === '--output' || previous === '-o') return FORMATS;
  if (words.at(-1)?.startsWith('-')) {
    const options = Object.hasOwn(COMMANDS, command) ? COMMANDS[command] : RUN_OPTIONS;
    const shown = Object.entries({ ...options, ...LOG_OPTIONS }).filter(([, option]) => !('hidden' in option));
    return [...shown.map(([name]) => `--${name}`), '--help'];
  }
  if (words.length === 2 && command === 'explain') return ['pod', 'node'];
  return words.length <= 1 ? Object.keys(COMMANDS) : [];
}
