// What the proposed policy's comments say. Their figures come from planning it on the cluster.
import { count, groupBy, plural, someOf } from '../model/collections.ts';
import { RULES } from '../model/rules.ts';
import type { Held } from '../plan/result.ts';
import { heldByRule, isFixture } from '../report/summary.ts';
import type { Part } from './draft.ts';
import type { Proposal } from './propose.ts';

const MOST_RULES = 3;

const isWaiting = ({ until }: Held) => until !== undefined;
const lowerFirst = (text: string) => text.replace(/^[A-Z](?=[a-z]*\b)/, (letter) => letter.toLowerCase());

export function findings({ problems, plan }: Proposal): string[] {
  if (problems.length === 0)
    return ['This cluster is healthy. The policy is a cautious one, which acts only when that changes.'];
  const later = plan.held.some(isWaiting) ? ', and leaves more to later runs' : '';
  return [
    'What is wrong with this cluster:',
    ...problems.map((problem) => `- ${problem}`),
    '',
    `The first run evicts ${plural(plan.evictions.length, 'pod')}${later}. It takes no workload down.`,
  ];
}

export function effectOf({ profile, strategy }: Part, { plan: { evictions, held }, found }: Proposal): string[] {
  const isOwn = (it: Pick<Held, 'profile' | 'strategy'>) => it.profile === profile.name && it.strategy === strategy;
  const evicted = count(evictions, isOwn);
  const own = held.filter((it) => isOwn(it) && !isFixture(it));
  if (evicted + own.length === 0)
    return [found.has(strategy) ? 'Now: other strategies come first for the same pods.' : 'Now: nothing to do.'];
  const lasting = heldByRule(own.filter((it) => !isWaiting(it))).slice(0, MOST_RULES);
  return [
    `Now: evicts ${plural(evicted, 'pod')}${own.some(isWaiting) ? ', and leaves more to later runs' : ''}.`,
    ...lasting.map(({ rule, total }) => `- ${total} held (${rule}): ${lowerFirst(RULES[rule])}.`),
  ];
}

export const aboutMeshes = ({ meshes }: Proposal): string =>
  `These are the scratch volumes of ${meshes.map(({ name }) => name).join(' and ')}. ` +
  'If they counted as local storage, no meshed pod could move.';

export function aboutExecution({ plan }: Proposal): string {
  const lastOnes = count(plan.held, ({ setting = '' }) => setting.includes('execution.surge'));
  return (
    'To finish the job in one run, uncomment these four lines and raise the limits. ' +
    'The run then takes longer, and needs more rights: see docs/execution.md.' +
    (lastOnes > 0 ? ` Here, surge would release at least ${plural(lastOnes, 'held pod')}.` : '')
  );
}

function aboutLocalStorage({ plan, draft }: Proposal): string[] {
  const pods = plan.held.filter(({ rule }) => rule === 'local-storage').map(({ pod }) => pod);
  const names = pods.flatMap(({ volumes }) => volumes.local).filter((name) => !draft.ignoredVolumes.includes(name));
  const commonestFirst = [...groupBy(names, (name) => name)].sort(([, a], [, b]) => b.length - a.length);
  if (pods.length === 0) return [];
  return [
    `- Local volumes (${someOf(commonestFirst.map(([name]) => name))}) hold ${plural(pods.length, 'pod')} in place. ` +
      "If they are only scratch space, list them in DefaultEvictor's " +
      'podProtections.config.PodsWithLocalStorage.ignoredVolumes.',
  ];
}

/** What only the cluster's owner can decide. */
export function furtherChoices(proposal: Proposal): string[] {
  const { spareNodes, poolsLeftOut } = proposal;
  const pools = `- No thresholds are set for ${plural(poolsLeftOut, 'pool')}. Copy a pool's profile for each one that needs them.`;
  const consolidation =
    `- The pods would fit on about ${plural(spareNodes, 'node')} fewer. ` +
    'To empty nodes instead of evening them out, use HighNodeUtilization with execution.steer.';
  return [
    'Left for you to decide (docs/recipes.md has examples):',
    ...(poolsLeftOut > 0 ? [pools] : []),
    ...aboutLocalStorage(proposal),
    ...(spareNodes > 0 ? [consolidation] : []),
    '- To replace pods once they reach some age, add PodLifeTime.',
  ];
}
