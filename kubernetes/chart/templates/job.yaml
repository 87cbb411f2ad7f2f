{{- if eq .Values.kind "Job" }}
{{- $spec := include "deschedule.jobSpec" . }}
{{- /* A Job's pod template cannot be changed, and a new policy should run, so either change makes a new Job. */}}
{{- $digest := print $spec (include "deschedule.files" .) | sha256sum | trunc 8 }}
{{- $name := printf "%s-%s" (include "deschedule.name" .) $digest }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "deschedule.metadata" (dict "root" . "name" $name "namespace" (include "deschedule.namespace" .) "labels" .Values.jobLabels "annotations" .Values.jobAnnotations) | nindent 2 }}
spec:
  suspend: {{ .Values.suspend | default false }}
  {{- $spec | nindent 2 }}
{{- end }}
