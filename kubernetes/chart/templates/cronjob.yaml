{{- if ne .Values.kind "Job" }}
{{- $annotations := deepCopy (.Values.cronJobAnnotations | default dict) }}
{{- $suspend := .Values.suspend | default false }}
{{- if eq .Values.kind "Deployment" }}
  {{- $annotations = merge $annotations (.Values.deploymentAnnotations | default dict) }}
  {{- if eq (toString .Values.replicas) "0" }}{{ $suspend = true }}{{ end }}
{{- end }}
{{- $schedule := include "deschedule.schedule" . }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "deschedule.metadata" (dict "root" . "name" (include "deschedule.name" .) "namespace" (include "deschedule.namespace" .) "labels" .Values.cronJobLabels "annotations" $annotations) | nindent 2 }}
spec:
  schedule: {{ $schedule | quote }}
  suspend: {{ $suspend }}
  concurrencyPolicy: Forbid
  {{- with .Values.timeZone }}
  timeZone: {{ quote . }}
  {{- end }}
  {{- /* The controller counts @every from the start of this deadline, so a longer interval would never come due. */}}
  {{- if and .Values.startingDeadlineSeconds (not (hasPrefix "@every" $schedule)) }}
  startingDeadlineSeconds: {{ int64 .Values.startingDeadlineSeconds }}
  {{- end }}
  {{- range $limit := list "successfulJobsHistoryLimit" "failedJobsHistoryLimit" }}
  {{- $given := index $.Values $limit }}
  {{ $limit }}: {{ ternary (include "deschedule.history" $) $given (kindIs "invalid" $given) | int64 }}
  {{- end }}
  jobTemplate:
    metadata:
      {{- include "deschedule.metadata" (dict "root" . "labels" .Values.jobLabels "annotations" .Values.jobAnnotations) | nindent 6 }}
    spec:
      {{- include "deschedule.jobSpec" . | nindent 6 }}
{{- end }}
