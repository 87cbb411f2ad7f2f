// What a run writes on the cluster so that a later one can read it.

/** The key of our PreferNoSchedule taint. Its value is when it expires, in seconds since the epoch. */
export const STEERING_TAINT = 'deschedule/steer';

/** A ReplicaSet selects its pods by this label. A surge detaches a pod by adding `MOVING_SUFFIX` to the value. */
export const TEMPLATE_HASH_LABEL = 'pod-template-hash';
export const MOVING_SUFFIX = '-moving';

/** The Lease's annotation that holds the record of earlier runs. */
export const RECORD_ANNOTATION = 'deschedule/record';
