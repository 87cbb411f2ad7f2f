# The policy, as the Go descheduler's chart takes it. Without profiles, a sample policy is only dry-run.
deschedulerPolicy: {}
# Default: descheduler/v1alpha2, or descheduler/v1alpha1 if the policy has strategies.
deschedulerPolicyAPIVersion: ''

# true only reports, and the role is then read-only.
dryRun: false

# CronJob or Job.
kind: CronJob
schedule: '*/10 * * * *'
timeZone: ''
suspend: false
# Keep it above --timeout, which is 10m by default.
activeDeadlineSeconds: 660

# More flags, such as { output: json, v: 1 }.
cmdOptions: {}

# The cluster's KubeSchedulerConfiguration, if it is not the default one.
schedulerConfig: {}

image:
  repository: deschedule
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Node's heap is set to three quarters of a memory limit given in Mi or Gi.
resources:
  requests: { cpu: 500m, memory: 256Mi }
  limits: { memory: 1Gi }

priorityClassName: ''
podAnnotations: {}
podLabels: {}
nodeSelector: {}
affinity: {}
tolerations: []
