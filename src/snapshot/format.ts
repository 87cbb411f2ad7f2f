import type { Kind } from '../model/api.ts';

/** What a snapshot says of itself, as annotations of its List. kubectl's own output has none of them. */
export const SNAPSHOT_ANNOTATIONS = {
  version: 'deschedule/snapshot-version',
  takenAt: 'deschedule/taken-at',
  serverVersion: 'deschedule/server-version',
  /** Comma-separated: the kinds that were read, even where the cluster had none. */
  kinds: 'deschedule/kinds',
  /** JSON: for each Prometheus query, each node's value. */
  samples: 'deschedule/prometheus-samples',
} as const;

/** Format 2 added kinds and fields. Format 1 may hold Events, which are skipped. */
export const SNAPSHOT_VERSION = 2;

/** An account that was set up for format 1 may not list these, and still gets a snapshot. */
export const KINDS_SINCE_FORMAT_2: readonly Kind[] = ['Deployment', 'ResourceQuota', 'StorageClass', 'Lease'];
