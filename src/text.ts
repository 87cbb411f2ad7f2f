import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { DecodeStream } from 'encoding-sniffer';
import { InputError } from './errors.ts';

export const STDIN = '-';

export const displayName = (file: string): string => (file === STDIN ? '<stdin>' : file);

const FILE_ERRORS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

export const describeFileError = (error: unknown): string =>
  FILE_ERRORS[(error as NodeJS.ErrnoException).code ?? ''] ?? (error as Error).message;

/** The text of a file or of standard input, a piece at a time. */
export async function* streamText(file: string): AsyncGenerator<string> {
  const bytes = file === STDIN ? process.stdin : createReadStream(file);
  try {
    yield* pipeline(bytes, new DecodeStream({ defaultEncoding: 'utf-8', maxBytes: 4 }), () => {});
  } catch (error) {
    throw new InputError(`${displayName(file)}: cannot be read: ${describeFileError(error)}`);
  }
}

const MAX_TEXT_LENGTH = 4 * 2 ** 20;

export async function readText(file: string): Promise<string> {
  let text = '';
  for await (const piece of streamText(file))
    if ((text += piece).length > MAX_TEXT_LENGTH)
      throw new InputError(`${displayName(file)}: is larger than the limit of 4 MiB`);
  return text;
}
