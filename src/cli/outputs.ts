import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import chalk, { Chalk } from 'chalk';
import { InputError } from '../errors.ts';
import { renderJson } from '../report/json.ts';
import { renderMarkdown } from '../report/markdown.ts';
import type { Report } from '../report/report.ts';
import type { TextStyle } from '../report/terminal.ts';
import { renderText } from '../report/text.ts';
import { describeFileError } from '../text.ts';
import type { Context } from './context.ts';
import { printAll } from './io.ts';
import type { Format, Output } from './options.ts';

/** Whole, or in pieces. */
type Text = string | Iterable<string>;

export const REPORTERS: Record<Format, (report: Report, style: TextStyle) => Text | Promise<Text>> = {
  text: renderText,
  json: renderJson,
  markdown: renderMarkdown,
  html: async (report) => (await import('../report/html.ts')).renderHtml(report),
};

/** Finds out before anything is evicted that its report could not be written. */
export function checkWritable(outputs: readonly Output[]): void {
  for (const { file } of outputs) {
    if (!file) continue;
    try {
      accessSync(existsSync(file) ? file : path.dirname(file), constants.W_OK);
      if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) throw new Error('it is a folder');
    } catch (error) {
      throw new InputError(`${file}: cannot be written: ${describeFileError(error)}`);
    }
  }
}

const DEFAULT_COLUMNS = 100;

/** `screen` is standard output, or undefined for a file. */
function styleFor(screen: Context['stdout'] | undefined): TextStyle {
  const { NO_COLOR, COLUMNS } = process.env;
  return {
    chalk: screen && !NO_COLOR ? chalk : new Chalk({ level: 0 }),
    columns: screen?.columns || (Number(COLUMNS) > 0 ? Number(COLUMNS) : DEFAULT_COLUMNS),
    isTerminal: screen?.isTTY ?? false,
  };
}

/** Writes every output, even if one fails. Returns whether all were written. */
export async function writeOutputs(
  outputs: readonly Output[],
  render: (format: Format, style: TextStyle) => Text | Promise<Text>,
  { stdout, log }: Context,
): Promise<boolean> {
  let allWritten = true;
  log.endProgress();
  for (const { format, file } of outputs) {
    const text = await render(format, styleFor(file ? undefined : stdout));
    await (file ? writeFile(file, text) : printAll(stdout, typeof text === 'string' ? [text] : text)).catch((error) => {
      log.error(`${file ?? 'standard output'}: cannot be written: ${describeFileError(error)}`);
      allWritten = false;
    });
  }
  return allWritten;
}
