import { InputError } from '../errors.ts';
import { explainNode, explainPod } from '../plan/explain.ts';
import { needsToExplain } from '../plan/needs.ts';
import { renderExplanation } from '../report/explanation.ts';
import { renderExplanationJson } from '../report/json.ts';
import { EXIT, type Context } from './context.ts';
import { observe, readInputs } from './inputs.ts';
import type { PlanFlags } from './options.ts';
import { checkWritable, writeOutputs } from './outputs.ts';

const NO_POLICY_NOTE = 'This is by the default protections. Add --policy to see what each strategy would do.';

export async function explain(
  flags: PlanFlags & { kind: 'pod' | 'node'; name: string },
  context: Context,
): Promise<number> {
  const { kind, name, output } = flags;
  if (kind === 'pod' && !name.includes('/')) throw new InputError(`name the pod as NAMESPACE/${name}`);
  if (output.some(({ format }) => format !== 'text' && format !== 'json'))
    throw new InputError('explain writes text or json');
  checkWritable(output);
  const { policy, options, warnings } = await readInputs(flags, context);
  const { inventory, now } = await observe(flags, policy, needsToExplain(policy, options), context);
  for (const warning of [...warnings, ...inventory.warnings]) context.log.warn(warning);

  const explanation = (kind === 'pod' ? explainPod : explainNode)(policy, inventory, now, options, name);
  const note = flags.policy === undefined ? NO_POLICY_NOTE : undefined;
  const written = await writeOutputs(
    output,
    (format, style) =>
      format === 'json' ? renderExplanationJson(explanation) : renderExplanation(explanation, style, note),
    context,
  );
  return written ? EXIT.ok : EXIT.failed;
}
