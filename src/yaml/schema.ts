import { boolYaml11Tag, CORE_SCHEMA, floatYaml11Tag, intYaml11Tag, mergeTag, nullYaml11Tag } from 'js-yaml';

/** YAML as Kubernetes' own programs read it: version 1.1, except that dates stay text. */
export const YAML_1_1 = CORE_SCHEMA.withTags(nullYaml11Tag, boolYaml11Tag, intYaml11Tag, floatYaml11Tag, mergeTag);
