import { rename, writeFile } from 'node:fs/promises';

type Stream = NodeJS.WritableStream & { readonly isTTY?: boolean; readonly columns?: number };

export interface Io {
  readonly stdout: Stream;
  readonly stderr: Stream;
}

/** Resolves once the text is out. A reader that has left, as `head` does, is no failure. */
export const print = (stream: Stream, text: string | Buffer): Promise<void> =>
  new Promise((resolve, reject) =>
    stream.write(text, (error?: NodeJS.ErrnoException | null) =>
      error && error.code !== 'EPIPE' && error.code !== 'ERR_STREAM_DESTROYED' ? reject(error) : resolve(),
    ),
  );

export async function printAll(stream: Stream, pieces: Iterable<string | Buffer>): Promise<void> {
  for (const piece of pieces) await print(stream, piece);
}

/** A collector that reads the file meanwhile sees the old text or the new, never a part. */
export async function replaceFile(file: string, text: string): Promise<void> {
  await writeFile(`${file}.tmp`, text);
  await rename(`${file}.tmp`, file);
}
