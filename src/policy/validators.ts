// The build replaces this module with ajv's compiled output, so that a run never loads the compiler.
import { Ajv, type Options } from 'ajv';
import { schedulerConfigSchema } from './scheduler-config-schema.ts';
import { policySchema } from './schema.ts';

export const AJV_OPTIONS: Options = { allErrors: true, useDefaults: true, allowUnionTypes: true, messages: false };

const ajv = new Ajv(AJV_OPTIONS);

/** Both fill in defaults as they go. */
export const validatePolicy = ajv.compile(policySchema);
export const validateSchedulerConfig = ajv.compile(schedulerConfigSchema);
