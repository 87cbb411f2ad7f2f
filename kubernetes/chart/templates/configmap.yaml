{{- $policy := deepCopy (.Values.deschedulerPolicy | default dict) }}
{{- if not (include "deschedule.hasPolicy" .) }}
{{- $balance := dict "enabled" (list "RemovePodsViolatingTopologySpreadConstraint" "RemoveDuplicates") }}
{{- $_ := set $policy "profiles" (list (dict "name" "sample" "plugins" (dict "balance" $balance))) }}
{{- end }}
{{- $version := .Values.deschedulerPolicyAPIVersion | default (ternary "descheduler/v1alpha2" "descheduler/v1alpha1" (empty $policy.strategies)) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "deschedule.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
data:
  policy.yaml: |
    {{- merge $policy (dict "apiVersion" $version "kind" "DeschedulerPolicy") | toYaml | nindent 4 }}
  {{- with .Values.schedulerConfig }}
  scheduler.yaml: |
    {{- toYaml . | nindent 4 }}
  {{- end }}
