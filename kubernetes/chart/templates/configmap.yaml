apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "deschedule.metadata" (dict "root" . "name" (include "deschedule.name" .) "namespace" (include "deschedule.namespace" .)) | nindent 2 }}
data:
  {{- include "deschedule.files" . | nindent 2 }}
