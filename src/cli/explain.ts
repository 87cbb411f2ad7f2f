import { InputError } from '../errors.ts';
import { explainNode, explainPod } from '../plan/explain.ts';
import { needsOf, needsToExplain } from '../plan/needs.ts';
import { renderExplanation } from '../report/explanation.ts';
import { renderExplanationJson } from '../report/json.ts';
import { EXIT, type Context } from './context.ts';
import { observe, readInputs } from './inputs.ts';
import type { PlanFlags } from './options.ts';
import { checkWritable, writeOutputs } from './outputs.ts';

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
  if (flags.policy === undefined)
    context.log.warn('with no --policy, no strategy has a say and the protections are the default ones');
  const { inventory, now } = await observe(flags, policy, needsToExplain(needsOf(policy, options)), context);
  for (const warning of [...warnings, ...inventory.warnings]) context.log.warn(warning);

  const explanation = (kind === 'pod' ? explainPod : explainNode)(policy, inventory, now, options, name);
  const written = await writeOutputs(
    output,
    (format, style) => (format === 'json' ? renderExplanationJson(explanation) : renderExplanation(explanation, style)),
    context,
  );
  return written ? EXIT.ok : EXIT.failed;
}
