// The Go descheduler's command line, so that the args of an existing CronJob keep working.
import { InputError } from '../errors.ts';
import { STDIN } from '../text.ts';

const RENAMED: Readonly<Record<string, string>> = {
  'policy-config-file': 'policy',
  'client-connection-kubeconfig': 'kubeconfig',
};

/** Flags of its listener, tracing, logging and daemon. Those in the first list take no value of their own. */
const IDLE_SWITCHES = `disable-metrics enable-http2 disable-http2-serving permit-address-sharing permit-port-sharing
  otel-fallback-no-op-on-error log-text-split-stream log-json-split-stream leader-elect`.split(/\s+/);
const IDLE_SETTINGS = `bind-address secure-port cert-dir tls-cert-file tls-private-key-file tls-sni-cert-key
  tls-cipher-suites tls-curve-preferences tls-min-version http2-max-streams-per-connection otel-collector-endpoint
  otel-transport-ca-cert otel-trace-namespace otel-service-name otel-sample-rate vmodule log-flush-frequency
  log-text-info-buffer-size log-json-info-buffer-size leader-elect-renew-deadline leader-elect-retry-period
  leader-elect-resource-lock`.split(/\s+/);

/** Every flag that is renamed or dropped. The chart's schema is made from this. */
export const GO_FLAGS: readonly string[] = [...Object.keys(RENAMED), ...IDLE_SWITCHES, ...IDLE_SETTINGS];

const OUR_SWITCHES = ['dry-run', 'fail-on-evictions', 'all'];

export function parseGoBool(text: string, flag: string): boolean {
  if (!/^(1|t|true|0|f|false)$/i.test(text)) throw new InputError(`${flag} takes true or false, not "${text}"`);
  return /^[1t]/i.test(text);
}

/** yargs drops a lone dash. */
const withStdin = (text: string) => (text === '-' ? STDIN : text);

/** Rewrites arguments into our own, and names the flags that were dropped as having no effect. */
export function translateArguments(given: readonly string[]): { argv: string[]; idle: string[] } {
  const argv: string[] = [];
  const idle: string[] = [];
  for (let i = 0; i < given.length; i++) {
    const [, name = '', equals, value = ''] = /^--([^=]+)(=?)(.*)$/s.exec(given[i]!) ?? [];
    if (IDLE_SWITCHES.includes(name) || IDLE_SETTINGS.includes(name)) {
      idle.push(`--${name}`);
      if (!equals && IDLE_SETTINGS.includes(name) && !given[i + 1]?.startsWith('--')) i++;
    } else if (OUR_SWITCHES.includes(name)) {
      // yargs would read --dry-run=1 or --dry-run=client as false, and evict.
      argv.push(`--${name}=${!equals || parseGoBool(value, `--${name}`)}`);
    } else if (name) argv.push(`--${Object.hasOwn(RENAMED, name) ? RENAMED[name] : name}${equals}${withStdin(value)}`);
    else argv.push(withStdin(given[i]!));
  }
  return { argv, idle };
}

/** The Go descheduler's gates. Those for its logging have no effect here. */
const FEATURE_GATES = [
  'EvictionsInBackground',
  'AllAlpha',
  'AllBeta',
  'ContextualLogging',
  'LoggingAlphaOptions',
  'LoggingBetaOptions',
];

/** Whether EvictionsInBackground is on. */
export function parseFeatureGates(lists: readonly string[]): boolean {
  const gates = new Map<string, boolean>();
  for (const entry of lists.flatMap((list) => list.split(',')).filter((text) => text.trim())) {
    const [name = '', value = ''] = entry.split('=').map((part) => part.trim());
    if (!FEATURE_GATES.includes(name))
      throw new InputError(`--feature-gates: unknown gate "${name}"; use one of ${FEATURE_GATES.join(', ')}`);
    gates.set(name, parseGoBool(value, `--feature-gates ${name}`));
  }
  return gates.get('EvictionsInBackground') ?? gates.get('AllAlpha') ?? false;
}
