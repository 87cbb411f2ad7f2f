{{/* What the policy and the flags ask for. A template that asks a question gives "true" or nothing. */}}

{{- define "deschedule.hasPolicy" -}}
{{- if or (.Values.deschedulerPolicy).profiles (.Values.deschedulerPolicy).strategies }}true{{ end -}}
{{- end -}}

{{/* The whole policy as YAML. As in the Go descheduler's chart, its strings may hold templates. */}}
{{- define "deschedule.policy" -}}
{{- $policy := tpl (.Values.deschedulerPolicy | default dict | toYaml) . | fromYaml -}}
{{- range list "profiles" "strategies" -}}
  {{- if not (get $policy .) }}{{ $_ := unset $policy . }}{{ end -}}
{{- end -}}
{{- $version := ternary "descheduler/v1alpha1" "descheduler/v1alpha2" (hasKey $policy "strategies") -}}
{{- if include "deschedule.hasPolicy" . -}}
  {{- $version = $policy.apiVersion | default .Values.deschedulerPolicyAPIVersion | default $version -}}
{{- else -}}
  {{- $balance := dict "enabled" (list "RemovePodsViolatingTopologySpreadConstraint" "RemoveDuplicates") -}}
  {{- $_ := set $policy "profiles" (list (dict "name" "sample" "plugins" (dict "balance" $balance))) -}}
{{- end -}}
{{- $_ := set $policy "apiVersion" $version -}}
{{- set $policy "kind" "DeschedulerPolicy" | toYaml -}}
{{- end -}}

{{/* The ConfigMap's data as YAML. */}}
{{- define "deschedule.files" -}}
{{- $files := dict "policy.yaml" (printf "%s\n" (include "deschedule.policy" .)) -}}
{{- with .Values.schedulerConfig }}{{ $_ := set $files "scheduler.yaml" (printf "%s\n" (toYaml .)) }}{{ end -}}
{{- toYaml $files -}}
{{- end -}}

{{- define "deschedule.isDryRun" -}}
{{- $options := .Values.cmdOptions | default dict -}}
{{- $byFlag := and (hasKey $options "dry-run") (not (has (get $options "dry-run" | toString | lower) (list "false" "f" "0"))) -}}
{{- if or .Values.dryRun $byFlag (not (include "deschedule.hasPolicy" .)) }}true{{ end -}}
{{- end -}}

{{- define "deschedule.forceDeletes" -}}
{{- $strategy := "RemoveStuckTerminatingPods" -}}
{{- $policy := include "deschedule.policy" . | fromYaml -}}
{{- $enabled := ((get ($policy.strategies | default dict) $strategy) | default dict).enabled -}}
{{- range $policy.profiles -}}
  {{- $point := (.plugins).deschedule | default dict -}}
  {{- if and (has $strategy ($point.enabled | default list)) (not (has $strategy ($point.disabled | default list))) }}{{ $enabled = true }}{{ end -}}
{{- end -}}
{{- if $enabled }}true{{ end -}}
{{- end -}}

{{/* Maps each of surge and steer that a real run will use to the resource that it patches, as YAML. */}}
{{- define "deschedule.patched" -}}
{{- if not (include "deschedule.isDryRun" .) }}
{{- with (.Values.deschedulerPolicy).execution }}
{{ if .surge }}surge: pods{{ end }}
{{ if .steer }}steer: nodes{{ end }}
{{- end }}
{{- end }}
{{- end -}}

{{/* The flags as YAML: cmdOptions, and what the other values add to them. */}}
{{- define "deschedule.flags" -}}
{{- $flags := omit (.Values.cmdOptions | default dict) "dry-run" -}}
{{- $lease := .Values.leaderElection | default dict -}}
{{- $added := dict
  "leader-elect-resource-name" $lease.resourceName
  "leader-elect-resource-namespace" ($lease.resourceNamescape | default $lease.resourceNamespace)
  "leader-elect-lease-duration" $lease.leaseDuration
  "timeout" (include "deschedule.timeout" .) -}}
{{- range $flag, $value := $added -}}
  {{- if and $value (not (get $flags $flag)) }}{{ $_ := set $flags $flag $value }}{{ end -}}
{{- end -}}
{{- toYaml $flags -}}
{{- end -}}
