{{- if (.Values.serviceAccount).create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "deschedule.metadata" (dict "root" . "name" (include "deschedule.account" .) "namespace" (include "deschedule.namespace" .) "annotations" .Values.serviceAccount.annotations) | nindent 2 }}
{{- include "deschedule.fields" (pick .Values.serviceAccount "automountServiceAccountToken") }}
{{- end }}
