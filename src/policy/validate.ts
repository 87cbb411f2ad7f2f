import type { Mapping } from '../mapping.ts';
import { checkPolicy } from './check.ts';
import { hintsFor } from './hints.ts';
import { layoutProblem } from './layout.ts';
import { supplyConfigs } from './normalize.ts';
import type { Problem } from './problems.ts';
import { schemaProblems } from './schema-errors.ts';
import { policySchema, type PolicyDocument } from './schema.ts';
import { v1alpha1Hints } from './v1alpha1-hints.ts';
import { V1ALPHA1 } from './v1alpha1-keys.ts';
import { fromV1alpha1, type Conversion } from './v1alpha1.ts';
import { validatePolicy } from './validators.ts';

interface Validation {
  /** The policy as v1alpha2. */
  readonly document: Mapping;
  /** The same, with its defaults. Its shape can be trusted only if no problem is an error. */
  readonly filled: Mapping;
  /** Their paths and their words are those of the version that was given. */
  readonly problems: readonly Problem[];
}

export function validate(given: Mapping): Validation {
  const wrongLayout = layoutProblem(given);
  if (wrongLayout) return { document: given, filled: given, problems: [wrongLayout] };

  const isV1alpha1 = given.apiVersion === V1ALPHA1;
  const unchanged: Conversion = { document: given, problems: [], originOf: (path) => path };
  const { document, problems, originOf } = isV1alpha1 ? fromV1alpha1(given) : unchanged;

  const filled = structuredClone(document);
  const configOrigin = supplyConfigs(filled);
  const hints = isV1alpha1 ? v1alpha1Hints(originOf) : hintsFor(filled);
  const faults = schemaProblems(validatePolicy, policySchema, filled, hints);
  const malformed = faults.filter(({ isMalformed }) => isMalformed).map(({ path }) => path);
  const found = [...faults, ...checkPolicy(filled as PolicyDocument, malformed)];
  const placed = found.map((problem) => ({ ...problem, path: originOf(configOrigin(problem.path)) }));
  return { document, filled, problems: [...problems, ...placed] };
}
