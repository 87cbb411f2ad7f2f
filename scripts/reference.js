// Renders docs/policy-reference.md from the policy's JSON Schema.

const code = (value) => `\`${typeof value === 'string' && value ? value : JSON.stringify(value)}\``;

function typeOf(schema) {
  const choices = schema.enum?.filter(Boolean);
  if (choices) return choices.map(code).join(', ');
  if (schema.properties?.matchLabels) return 'label selector';
  if (schema.items) return schema.items.properties ? 'list' : `list of ${typeOf(schema.items)}`;
  if (schema.additionalProperties) return 'map of resource to percent';
  return [schema.type]
    .flat()
    .filter((type) => type !== 'null')
    .join(' or ');
}

function* rowsOf(parent, prefix = '') {
  for (const [key, schema] of Object.entries(parent.properties ?? {})) {
    const inner = schema.items ?? schema;
    const hasDefault = schema.default !== undefined && schema.default.length !== 0;
    const fallback = parent.required?.includes(key) ? 'required' : hasDefault ? code(schema.default) : '';
    const isPoint = prefix.endsWith('plugins.');
    const type = isPoint ? '`enabled` and `disabled` lists' : typeOf(schema);
    if (schema.description || !inner.properties)
      yield `| ${code(prefix + key)} | ${type} | ${fallback} | ${schema.description ?? ''} |`;
    if (!isPoint && !inner.properties?.matchLabels) yield* rowsOf(inner, `${prefix}${key}${schema.items ? '[]' : ''}.`);
  }
}

const section = (title, schema) =>
  [
    `## ${title}`,
    '',
    ...(schema.description ? [schema.description, ''] : []),
    '| Key | Type | Default | Meaning |',
    '| --- | --- | --- | --- |',
    ...rowsOf(schema),
  ].join('\n');

export function renderReference(policySchema) {
  const plugins = policySchema.properties.profiles.items.properties.pluginConfig.items.allOf;
  const sections = [
    '# Policy reference',
    'Every key of a policy. `npm run schemas` writes this page from [the schema](../schemas/policy.schema.json).',
    section('Top level', policySchema),
    ...plugins.map((plugin) => section(plugin.if.properties.name.const, plugin.then.properties.args)),
  ];
  return `${sections.join('\n\n')}\n`;
}
