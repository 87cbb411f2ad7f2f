import type { Infer } from '../schema/infer.ts';
import type { Pod } from '../model/pod.ts';
import {
  checkIncludeExclude,
  choices,
  exitCodes,
  flag,
  includeExclude,
  problemIf,
  scope,
  wholeNumber,
} from '../schema/args.ts';
import {
  exitedWith,
  hasAny,
  notOwnedBy,
  aged,
  oldestFirst,
  reasonsOf,
  removeMatching,
  type Criterion,
} from '../strategy-kit/criteria.ts';
import { defineStrategy } from '../strategy-kit/strategy.ts';

const STATES = `Running Pending Succeeded Failed Unknown NodeAffinity NodeLost Shutdown UnexpectedAdmissionError
  PodInitializing ContainerCreating ImagePullBackOff CrashLoopBackOff CreateContainerConfigError ErrImagePull
  CreateContainerError InvalidImageName OOMKilled Error Completed DeadlineExceeded Evicted ContainerCannotRun
  StartError ContainerStatusUnknown`.split(/\s+/);

const condition = {
  type: 'object',
  additionalProperties: false,
  properties: {
    type: { type: 'string' },
    status: { type: 'string' },
    reason: { type: 'string' },
    minTimeSinceLastTransitionSeconds: wholeNumber('The condition has not changed for this long.'),
  },
} as const;

function inCondition(filters: readonly Infer<typeof condition>[], now: number): Criterion {
  const find = ({ state, conditionTimes }: Pod) =>
    state.conditions.find((actual, i) =>
      filters.some(({ minTimeSinceLastTransitionSeconds: minimum, ...wanted }) => {
        const changedAt = conditionTimes[i];
        if (minimum !== undefined && !(changedAt && now - changedAt >= minimum)) return false;
        return (['type', 'status', 'reason'] as const).every((key) => !wanted[key] || wanted[key] === actual[key]);
      }),
    );
  return {
    ifNone: 'no pod in scope has one of the listed conditions',
    holds: (pod) => find(pod) !== undefined,
    describe(pod) {
      const found = find(pod);
      return found ? `has the condition ${found.type}=${found.status}` : 'has none of the listed conditions';
    },
  };
}

export const podLifeTime = defineStrategy({
  name: 'PodLifeTime',
  phase: 'deschedule',
  reaches: 'finished',
  schema: {
    type: 'object',
    description:
      'Removes pods that are too old or in a given state, oldest first. Every criterion that is set must hold.',
    additionalProperties: false,
    properties: {
      maxPodLifeTimeSeconds: wholeNumber('Only pods older than this, counted from their creation.'),
      states: choices(STATES, 'Only pods with one of these as phase, reason, or current reason of a container.'),
      conditions: {
        type: 'array',
        items: condition,
        default: [],
        description: 'Only pods with a condition that matches one entry.',
      },
      exitCodes,
      ownerKinds: includeExclude('kinds', 'The kinds of owner whose pods may go.'),
      includingInitContainers: flag('Init containers count for states and exitCodes.'),
      includingEphemeralContainers: flag('Ephemeral containers count for states.'),
      ...scope,
    },
  },
  check: (args) => [
    ...problemIf(
      args.maxPodLifeTimeSeconds === undefined &&
        args.states.length + args.conditions.length + args.exitCodes.length === 0,
      [],
      'PodLifeTime needs at least one of maxPodLifeTimeSeconds, states, conditions and exitCodes',
    ),
    ...args.conditions.flatMap((entry, i) =>
      problemIf(
        Object.values(entry).every((value) => value === ''),
        ['conditions', i],
        'a condition needs at least one of type, status, reason and minTimeSinceLastTransitionSeconds',
      ),
    ),
    ...checkIncludeExclude('ownerKinds', args.ownerKinds),
  ],
  needs: () => ({ landing: 'fit' }),
  start: (run, args) =>
    removeMatching(
      run,
      [
        args.maxPodLifeTimeSeconds !== undefined && aged(run.now, 'over', args.maxPodLifeTimeSeconds),
        hasAny('state', args.states, (pod) => [pod.state.phase, ...reasonsOf(pod, args)]),
        args.conditions.length > 0 && inCondition(args.conditions, run.now),
        exitedWith(args.exitCodes, args),
        hasAny('owner kind', args.ownerKinds?.include ?? [], (pod) => pod.owners.map(({ kind }) => kind)),
        notOwnedBy(args.ownerKinds?.exclude ?? []),
      ],
      {
        order: oldestFirst,
        isOwnerNamed: !!args.ownerKinds?.include.length,
        warnsOfCompleted: args.states.length === 0,
      },
    ),
});
