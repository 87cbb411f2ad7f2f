import { InputError } from '../errors.ts';
import { toCurrentYaml } from '../policy/convert.ts';
import { loadPolicy, type LoadedPolicy } from '../policy/load.ts';
import { plain } from '../report/escape.ts';
import { readText } from '../text.ts';
import { EXIT, type Context } from './context.ts';
import { print } from './io.ts';

export async function readPolicy(file: string, { log }: Context): Promise<LoadedPolicy> {
  const loaded = loadPolicy(await readText(file), file);
  for (const warning of loaded.warnings) log.warn(warning);
  return loaded;
}

/** Goes on after a bad file, so that one call shows every fault. */
export async function validate(files: readonly string[], context: Context): Promise<number> {
  let code: number = EXIT.ok;
  for (const file of files) {
    try {
      await readPolicy(file, context);
      await print(context.stdout, `${plain(file)}: valid\n`);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      for (const line of error.lines) context.log.error(line);
      code = EXIT.badInput;
    }
  }
  return code;
}

export async function convert(file: string, context: Context): Promise<number> {
  const { document } = await readPolicy(file, context);
  await print(context.stdout, toCurrentYaml(document));
  return EXIT.ok;
}
