import { plural } from '../model/collections.ts';
import type { Pod } from '../model/pod.ts';
import { choices, flag, scope } from '../schema/args.ts';
import { containersOf, hasAny, removeMatching } from '../strategy-kit/criteria.ts';
import { defineStrategy } from '../strategy-kit/strategy.ts';

export const tooManyRestarts = defineStrategy({
  name: 'RemovePodsHavingTooManyRestarts',
  phase: 'deschedule',
  reaches: 'finished',
  schema: {
    type: 'object',
    description: 'Removes pods whose containers have restarted often, most restarts first.',
    additionalProperties: false,
    required: ['podRestartThreshold'],
    properties: {
      podRestartThreshold: {
        type: 'integer',
        minimum: 1,
        description: 'Only pods with at least this many restarts, summed over their containers and their whole life.',
      },
      includingInitContainers: flag('Init containers and sidecars count too.'),
      states: choices(['Running', 'CrashLoopBackOff'], 'Only pods with one of these as phase or as a waiting reason.'),
      ...scope,
    },
  },
  needs: () => ({ landing: 'fit' }),
  start(run, args) {
    const threshold = args.podRestartThreshold;
    const restarts = (pod: Pod) => containersOf(pod, args).reduce((sum, container) => sum + container.restarts, 0);
    return removeMatching(
      run,
      [
        {
          holds: (pod) => restarts(pod) >= threshold,
          describe: (pod) => `has restarted ${plural(restarts(pod), 'time')} (threshold ${threshold})`,
        },
        hasAny('state', args.states, (pod) => [
          pod.state.phase,
          ...containersOf(pod, args).map(({ waiting }) => waiting),
        ]),
      ],
      { order: (a, b) => restarts(b) - restarts(a), warnsOfCompleted: args.states.length === 0 },
    );
  },
});
