{{- define "deschedule.name" -}}
{{- ternary .Release.Name (printf "%s-deschedule" .Release.Name) (contains "deschedule" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "deschedule.metadata" -}}
name: {{ include "deschedule.name" . }}
labels:
  app.kubernetes.io/name: deschedule
  app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Each of these three is "true" or empty. */}}
{{- define "deschedule.hasPolicy" -}}
{{- $policy := .Values.deschedulerPolicy | default dict -}}
{{- if or $policy.profiles $policy.strategies }}true{{ end -}}
{{- end -}}

{{- define "deschedule.isDryRun" -}}
{{- $options := .Values.cmdOptions | default dict -}}
{{- $byFlag := and (hasKey $options "dry-run") (not (has (get $options "dry-run" | toString | lower) (list "false" "f" "0"))) -}}
{{- if or .Values.dryRun $byFlag (not (include "deschedule.hasPolicy" .)) }}true{{ end -}}
{{- end -}}

{{- define "deschedule.forceDeletes" -}}
{{- $strategy := "RemoveStuckTerminatingPods" -}}
{{- $policy := .Values.deschedulerPolicy | default dict -}}
{{- $enabled := ((get ($policy.strategies | default dict) $strategy) | default dict).enabled -}}
{{- range $policy.profiles -}}
{{- $point := (.plugins).deschedule | default dict -}}
{{- if and (has $strategy ($point.enabled | default list)) (not (has $strategy ($point.disabled | default list))) }}{{ $enabled = true }}{{ end -}}
{{- end -}}
{{- if $enabled }}true{{ end -}}
{{- end -}}

{{/* Node's heap in MiB, or nothing. */}}
{{- define "deschedule.heap" -}}
{{- $limit := ((.Values.resources).limits).memory | toString -}}
{{- if regexMatch "^[0-9.]+[MG]i$" $limit -}}
{{- mulf (regexFind "^[0-9.]+" $limit) (ternary 1024 1 (hasSuffix "Gi" $limit)) 0.75 | int -}}
{{- end -}}
{{- end -}}

{{/* Takes (list $ KIND NAME NAMESPACE). */}}
{{- define "deschedule.binding" -}}
{{- $root := index . 0 -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ index . 1 }}Binding
metadata:
  name: {{ index . 2 }}
  {{- with index . 3 }}
  namespace: {{ . | quote }}
  {{- end }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ index . 1 }}, name: {{ index . 2 }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "deschedule.name" $root }}, namespace: {{ $root.Release.Namespace | quote }} }
{{- end -}}
