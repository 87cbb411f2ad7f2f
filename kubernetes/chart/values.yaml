# The Go descheduler chart's values work here too. A value that cannot be honoured is refused, with what to do instead.

# The policy. Without profiles or strategies, a sample policy is only dry-run.
deschedulerPolicy: {}
# Default: descheduler/v1alpha2, or descheduler/v1alpha1 if the policy has strategies.
deschedulerPolicyAPIVersion: ''

# true only reports, and the role is then read-only.
dryRun: false

# More flags, such as { output: json, v: 1 }. A list repeats its flag.
cmdOptions: {}

# The cluster's KubeSchedulerConfiguration, if it is not the default one.
schedulerConfig: {}

# CronJob, Job, or Deployment, which makes a CronJob that runs every deschedulingInterval.
kind: CronJob
schedule: '*/10 * * * *'
deschedulingInterval: 5m
timeZone: ''
suspend: false
startingDeadlineSeconds: 300
# Default: a minute past cmdOptions.timeout, which is 10m, or 1h if the policy has execution.waves or surge.
activeDeadlineSeconds: null
# Default: the Jobs of the last four hours, from 3 to 100 of them.
successfulJobsHistoryLimit: null
failedJobsHistoryLimit: null
ttlSecondsAfterFinished: null

# Every real run takes a Lease. This takes its resourceName, resourceNamespace and leaseDuration.
leaderElection: {}

image:
  repository: deschedule
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ''
fullnameOverride: ''
namespaceOverride: ''

rbac:
  create: true
serviceAccount:
  create: true
  # Default: the release's full name, or "default" if create is false.
  name: ''
  annotations: {}
# Confines the patch rights of execution.surge and execution.steer. It needs Kubernetes 1.30.
admissionPolicy:
  create: true

commonLabels: {}
cronJobLabels: {}
cronJobAnnotations: {}
jobLabels: {}
jobAnnotations: {}
podLabels: {}
podAnnotations: {}

# Node's heap is set to three quarters of the memory limit.
resources:
  requests: { cpu: 500m, memory: 256Mi }
  limits: { memory: 1Gi }

# The image runs as user 65532, and works as any other.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

env: []
envFrom: []
extraVolumes: []
extraVolumeMounts: []

# These go into the pod's spec as they are.
affinity: {}
automountServiceAccountToken: null
dnsConfig: {}
dnsPolicy: ''
hostUsers: null
initContainers: []
nodeSelector: {}
priorityClassName: ''
runtimeClassName: ''
schedulerName: ''
tolerations: []
topologySpreadConstraints: []
