import { propose, surveyPolicy } from '../init/propose.ts';
import { renderProposal } from '../init/render.ts';
import { needsOf } from '../plan/needs.ts';
import { EXIT, type Context } from './context.ts';
import { observe, readInputs } from './inputs.ts';
import type { SourceFlags } from './options.ts';
import { writeOutputs } from './outputs.ts';

export async function init(flags: SourceFlags, context: Context): Promise<number> {
  const { options, warnings } = await readInputs(flags, context);
  const survey = surveyPolicy();
  const { inventory, now, cluster } = await observe(flags, survey, needsOf(survey, options), context);
  const proposal = propose(inventory, now, options);
  for (const warning of [...warnings, ...proposal.plan.warnings]) context.log.warn(warning);
  const written = await writeOutputs([{ format: 'text' }], () => renderProposal(proposal, cluster, now), context);
  return written ? EXIT.ok : EXIT.failed;
}
