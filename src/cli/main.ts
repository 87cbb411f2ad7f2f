import yargs, { type Argv } from 'yargs';
import { ExpectedError, InputError } from '../errors.ts';
import { VERSION } from '../version.ts';
import { complete } from './completion.ts';
import { EXIT, type Context } from './context.ts';
import { translateArguments } from './go-flags.ts';
import { print, type Io } from './io.ts';
import { Log } from './log.ts';
import {
  CLEANUP_OPTIONS,
  LOG_OPTIONS,
  PLAN_OPTIONS,
  RUN_OPTIONS,
  SNAPSHOT_OPTIONS,
  SOURCE_OPTIONS,
} from './options.ts';

const EXAMPLES: [string, string][] = [
  ['$0 init > p.yaml', 'Write a first policy for the cluster'],
  ['$0 --policy p.yaml --dry-run', 'See what would be evicted, and why'],
  ['$0 --policy p.yaml --dry-run --baseline old.yaml', 'See what a change of policy changes'],
  ['$0 --policy p.yaml', 'Evict'],
  ['$0 snapshot > cluster.json', 'Save the cluster'],
  ['$0 --policy p.yaml --snapshot cluster.json -o html=plan.html', 'Plan from that file'],
  ['$0 explain pod shop/web-1 --policy p.yaml', 'Ask why a pod goes or stays'],
];

const EPILOGUE = `Exit codes: 0 finished, 1 the cluster or an eviction failed, 2 bad input, 3 --fail-on-evictions.
The Go descheduler's flags are accepted too.`;

/** Commands are loaded only when they are run, which keeps --help and validate quick. */
function defineCommands(parser: Argv, context: Context, finish: (code: Promise<number>) => void): Argv {
  const file = { type: 'string', demandOption: true, describe: 'A policy; - for stdin' } as const;
  return parser
    .command('$0', 'Evict the pods that a policy picks, or report on them', RUN_OPTIONS, (flags) =>
      finish(import('./run.ts').then(({ run }) => run(flags as never, context))),
    )
    .command('init', 'Print a first policy for a cluster, and what it would do', SOURCE_OPTIONS, (flags) =>
      finish(import('./init.ts').then(({ init }) => init(flags as never, context))),
    )
    .command(
      'validate <files..>',
      'Check policies, without a cluster',
      (command) => command.positional('files', { ...file, array: true }),
      ({ files }) => finish(import('./policy-commands.ts').then(({ validate }) => validate(files, context))),
    )
    .command(
      'convert <file>',
      'Print a policy as bare, current v1alpha2',
      (command) => command.positional('file', file),
      (flags) => finish(import('./policy-commands.ts').then(({ convert }) => convert(flags.file, context))),
    )
    .command('snapshot', 'Print the cluster as a List to plan from, without secrets', SNAPSHOT_OPTIONS, (flags) =>
      finish(import('./snapshot.ts').then(({ snapshot }) => snapshot(flags as never, context))),
    )
    .command(
      'explain <kind> <name>',
      'Say why a pod goes or stays, or how a node is judged',
      (command) =>
        command
          .positional('kind', { choices: ['pod', 'node'] })
          .positional('name', { type: 'string', describe: 'NAMESPACE/NAME of a pod, or the name of a node' })
          .options(PLAN_OPTIONS),
      (flags) => finish(import('./explain.ts').then(({ explain }) => explain(flags as never, context))),
    )
    .command(
      'cleanup',
      'Finish or undo what a killed run left, and lift every steering taint',
      CLEANUP_OPTIONS,
      (flags) => finish(import('./cleanup.ts').then(({ cleanup }) => cleanup(flags as never, context))),
    )
    .command('version', 'Print the version', {}, () =>
      finish(print(context.stdout, `${VERSION}\n`).then(() => EXIT.ok)),
    )
    .command('completion', 'Print a completion script for bash or zsh', {}, () => {
      parser.showCompletionScript();
    });
}

async function dispatch(given: readonly string[], context: Context): Promise<number> {
  const { log, stdout } = context;
  if (given[0] === '--get-yargs-completions') {
    await print(
      stdout,
      complete(given.slice(2))
        .map((word) => `${word}\n`)
        .join(''),
    );
    return EXIT.ok;
  }
  const { argv, idle } = translateArguments(given);
  let command: Promise<number> | undefined;
  const parser = yargs()
    .scriptName('deschedule')
    .parserConfiguration({
      'camel-case-expansion': false,
      'dot-notation': false,
      'boolean-negation': false,
      'parse-positional-numbers': false,
    })
    .options(LOG_OPTIONS)
    .middleware((flags) => {
      log.format = flags['logging-format'] ?? 'text';
      log.verbosity = flags.v ?? 0;
      if (idle.length > 0) log.warn(`these flags of the Go descheduler have no effect: ${idle.join(', ')}`);
    })
    .example(EXAMPLES)
    .epilogue(EPILOGUE)
    .version(VERSION)
    .alias('help', 'h')
    .detectLocale(false)
    .wrap(Math.min(120, stdout.columns || 120))
    .strict();

  defineCommands(parser, context, (code) => {
    command = code;
  });

  const output = await new Promise<string>((resolve, reject) =>
    parser.parse(argv, {}, (error, _, text) =>
      error
        ? reject(new InputError(`${error.message.replace(/\s*\n\s*/g, ' ')}; see deschedule --help`))
        : resolve(text),
    ),
  );
  if (command) return command;
  await print(stdout, `${output}\n`);
  return EXIT.ok;
}

/** Runs one command and returns its exit code. A bug keeps its stack; a user's mistake or a failed cluster gets a message. */
export async function main(argv: readonly string[], io: Io, formatStack = (stack: string) => stack): Promise<number> {
  const log = new Log(io.stderr);
  // A failed write is reported to its own callback.
  for (const stream of [io.stdout, io.stderr]) stream.on('error', () => {});
  try {
    return await dispatch(argv, { stdout: io.stdout, stderr: io.stderr, log });
  } catch (error) {
    const lines = error instanceof ExpectedError ? error.lines : formatStack(`${(error as Error).stack}`).split('\n');
    for (const line of lines) log.error(line);
    return error instanceof InputError ? EXIT.badInput : EXIT.failed;
  } finally {
    log.endProgress();
    await print(io.stderr, '').catch(() => {});
  }
}
