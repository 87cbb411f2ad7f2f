import { Client, ignoreBody } from '../http/client.ts';
import { renderMetrics, type RunRecord } from '../report/metrics.ts';
import { describeFileError } from '../text.ts';
import { replaceFile } from './io.ts';
import type { Log } from './log.ts';
import type { RunFlags } from './options.ts';

const PUSH_TIMEOUT_MS = 5000;

/** A failure here is only a warning: the evictions have happened, and the report accounts for them. */
export async function publishMetrics(
  record: RunRecord,
  { 'metrics-file': file, pushgateway: url }: RunFlags,
  log: Log,
): Promise<void> {
  const body = await renderMetrics(record);
  if (file)
    await replaceFile(file, body).catch((error) =>
      log.warn(`cannot write the metrics to ${file}: ${describeFileError(error)}`),
    );
  if (!url) return;
  const request = {
    action: 'push the metrics',
    method: 'PUT',
    // A URL may name its own job and grouping labels.
    path: url.pathname.includes('/metrics/job/') ? '' : '/metrics/job/deschedule',
    body,
    headers: { 'content-type': 'text/plain; version=0.0.4' },
    signal: AbortSignal.timeout(PUSH_TIMEOUT_MS),
  } as const;
  const gateway = new Client({ url, headers: {} }, { qps: 1, burst: 1, silenceMs: PUSH_TIMEOUT_MS });
  await gateway.send(request, ignoreBody).catch((error: Error) => log.warn(error.message));
}
