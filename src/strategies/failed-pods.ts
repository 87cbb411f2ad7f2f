import { exitCodes, flag, names, scope } from '../schema/args.ts';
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

const failed: Criterion = {
  ifNone: 'no pod in scope has failed',
  holds: (pod) => pod.state.phase === 'Failed',
  describe: (pod, holds) => (holds ? 'has failed' : `is ${pod.state.phase}, not Failed`),
};

export const removeFailedPods = defineStrategy({
  name: 'RemoveFailedPods',
  phase: 'deschedule',
  reaches: 'finished',
  schema: {
    type: 'object',
    description: 'Removes pods in the phase Failed, oldest first.',
    additionalProperties: false,
    properties: {
      minPodLifetimeSeconds: {
        type: 'integer',
        minimum: 0,
        default: 3600,
        description: 'Only pods at least this old, counted from their creation and not from the failure.',
      },
      reasons: names('Only pods with one of these as their reason, or as the current reason of a container.'),
      exitCodes,
      excludeOwnerKinds: names('Pods with an owner of one of these kinds stay.'),
      includingInitContainers: flag('Init containers count for reasons and exitCodes.'),
      ...scope,
    },
  },
  needs: () => ({ landing: 'none' }),
  start: (run, args) =>
    removeMatching(
      run,
      [
        failed,
        aged(run.now, 'at least', args.minPodLifetimeSeconds),
        hasAny('reason', args.reasons, (pod) => reasonsOf(pod, args)),
        exitedWith(args.exitCodes, args),
        notOwnedBy(args.excludeOwnerKinds),
      ],
      { order: oldestFirst },
    ),
});
