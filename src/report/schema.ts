// The JSON Schema of `--output json`. The build publishes it in schemas/.
import { RULES } from '../model/rules.ts';
import { OUTCOMES } from './summary.ts';

const text = { type: 'string' };
const count = { type: 'integer', minimum: 0 };
const flag = { type: 'boolean' };
const listOf = (items: object) => ({ type: 'array', items });
const percents = { type: 'object', additionalProperties: { type: 'number' } };
const described = (schema: object, description: string) => ({ ...schema, description });
const record = (required: object, optional: object = {}) => ({
  type: 'object',
  required: Object.keys(required),
  properties: { ...required, ...optional },
});
const subject = { namespace: text, name: text, node: text, profile: text, strategy: text };

export const reportSchema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'deschedule report',
  description: 'Later releases may add fields, rules and causes.',
  ...record(
    {
      dryRun: flag,
      time: described(text, 'The time that the plan was made for, in RFC 3339.'),
      summary: record(Object.fromEntries(['nodes', 'pods', 'held', ...OUTCOMES].map((key) => [key, count]))),
      evictions: listOf(
        record(
          {
            ...subject,
            kind: { enum: ['removal', 'move', 'force-delete'] },
            reason: text,
            landsOn: described(
              listOf(text),
              'The nodes that the replacement may get; empty if it needs or has no place.',
            ),
            outcome: { enum: OUTCOMES },
          },
          {
            cause: described(text, 'Tells outcomes of one kind apart.'),
            detail: described(text, 'The cause as a sentence.'),
          },
        ),
      ),
      held: listOf(
        record({
          ...subject,
          rule: { ...text, examples: Object.keys(RULES) },
          reason: described(text, 'Why the pod stays.'),
          wanted: described(text, 'Why the strategy wanted it.'),
        }),
      ),
      warnings: listOf(text),
      strategies: listOf(
        record(
          { profile: text, strategy: text, evictions: count, held: count },
          {
            note: described(text, 'Why it wanted nothing.'),
            thresholds: record({ basis: text, low: percents }, { high: percents }),
          },
        ),
      ),
      nodes: listOf(
        record(
          {
            name: text,
            ready: flag,
            cordoned: flag,
            before: described(
              percents,
              'Requests in percent of allocatable. Empty if only some namespaces were listed.',
            ),
            after: described(percents, 'The same once the whole plan is applied.'),
          },
          { region: text, zone: text },
        ),
      ),
    },
    { stopped: described(text, 'Why the run ended before its plan did.') },
  ),
};
