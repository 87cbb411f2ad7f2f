{{- /* The values that cannot be honoured, all named at once. values.schema.json has already caught the typos. */}}
{{- define "deschedule.refusals" -}}
{{- $values := .Values }}
{{- $push := "a run ends before it could be scraped. Set cmdOptions.pushgateway to the URL of a Prometheus Pushgateway instead" }}

{{- /* Without their defaults, the pod would lose its account, or patch would be granted with nothing to confine it. */}}
{{- range $key := list "rbac" "serviceAccount" "admissionPolicy" }}
{{- if kindIs "invalid" (index $values $key | default dict).create }}
- {{ $key }}.create: it is unset. Set it to true or false. If you upgrade with --reuse-values, use --reset-then-reuse-values instead.
{{- end }}
{{- end }}

{{- $repository := $values.image.repository }}
{{- $hasGoTag := regexMatch "^v0\\.[0-9]{2}\\." (toString $values.image.tag) }}
{{- if or (hasSuffix "descheduler/descheduler" $repository) (and $hasGoTag (hasSuffix "descheduler" $repository)) }}
- image.repository: {{ $repository }} is the Go descheduler's image. Set it to where you pushed deschedule's image, and remove image.tag.
{{- end }}
{{- if and $values.command (ne (join " " $values.command) "/bin/descheduler") }}
- command: the image has its own entry point. Remove command, and put flags in cmdOptions.
{{- end }}
{{- if ($values.serviceMonitor).enabled }}
- serviceMonitor.enabled: {{ $push }}.
{{- end }}
{{- if ($values.service).enabled }}
- service.enabled: {{ $push }}.
{{- end }}
{{- range $values.ports }}
{{- if ne (int .containerPort) 10258 }}
- ports: nothing listens on {{ .containerPort }}. Remove ports, and set cmdOptions.pushgateway for metrics.
{{- end }}
{{- end }}
{{- if and $values.livenessProbe (ne (($values.livenessProbe.httpGet).path | toString) "/healthz") }}
- livenessProbe: a run is not probed. Remove it, and set activeDeadlineSeconds to end a run that hangs.
{{- end }}
{{- if ($values.podDisruptionBudget).enabled }}
- podDisruptionBudget.enabled: no pod stays running, so there is none to protect. Set it to false.
{{- end }}
{{- if ne ($values.cronJobApiVersion | default "batch/v1") "batch/v1" }}
- cronJobApiVersion: only batch/v1 is served since Kubernetes 1.25. Remove it.
{{- end }}
{{- if ne (($values.leaderElection).resourceLock | default "leases") "leases" }}
- leaderElection.resourceLock: the lock is always a Lease. Remove it.
{{- end }}
{{- if not (regexMatch "^(0[smh]?)?$" (get ($values.cmdOptions | default dict) "descheduling-interval" | toString)) }}
- cmdOptions.descheduling-interval: a run does not repeat itself. Remove it, and set schedule, or kind: Deployment with deschedulingInterval.
{{- end }}
{{- range keys (pick ($values.cmdOptions | default dict) "policy" "policy-config-file") }}
- cmdOptions.{{ . }}: the chart passes the policy, and grants the rights that it needs. Put it in deschedulerPolicy.
{{- end }}
{{- if and (eq $values.kind "Deployment") (eq (include "deschedule.seconds" $values.deschedulingInterval) "0") }}
- deschedulingInterval: it is under a second. Set a longer one, or kind: Job to run once.
{{- end }}
{{- if eq (toString $values.enabled) "false" }}
- enabled: only a parent chart's condition reads it. Set suspend: true to stop the runs.
{{- end }}

{{- $policy := include "deschedule.policy" . | fromYaml }}
{{- $version := ternary "descheduler/v1alpha1" "descheduler/v1alpha2" (hasKey $policy "strategies") }}
{{- if and $policy.strategies $policy.profiles }}
- deschedulerPolicy: it has both strategies (v1alpha1) and profiles (v1alpha2). Remove one of them.
{{- else if ne $policy.apiVersion $version }}
- deschedulerPolicyAPIVersion: this policy is written as {{ $version }}, not {{ $policy.apiVersion }}. Remove the version, and the chart picks it.
{{- end }}
{{- end }}

{{- with include "deschedule.refusals" . }}
{{- fail (printf "\ndeschedule cannot honour these values:%s" .) }}
{{- end }}
