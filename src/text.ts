import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { InputError } from './errors.ts';

/** What the file name `-` becomes once the arguments are read. */
export const STDIN = '<stdin>';

const FILE_ERRORS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

export const describeFileError = (error: unknown): string =>
  FILE_ERRORS[(error as NodeJS.ErrnoException).code ?? ''] ?? (error as Error).message;

/** The text of a file or of standard input, a piece at a time. */
export async function* streamText(file: string): AsyncGenerator<string> {
  const { DecodeStream } = await import('encoding-sniffer');
  const bytes = file === STDIN ? process.stdin : createReadStream(file);
  try {
    yield* pipeline(bytes, new DecodeStream({ defaultEncoding: 'utf-8', maxBytes: 4 }), () => {});
  } catch (error) {
    throw new InputError(`${file}: cannot be read: ${describeFileError(error)}`);
  }
}

/** The default limit is a ConfigMap's. */
export async function readText(file: string, limitMib = 1): Promise<string> {
  let text = '';
  for await (const piece of streamText(file))
    if ((text += piece).length > limitMib * 2 ** 20)
      throw new InputError(`${file}: is larger than the limit of ${limitMib} MiB`);
  return text;
}
