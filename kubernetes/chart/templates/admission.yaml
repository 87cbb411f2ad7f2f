{{- if (.Values.admissionPolicy).create }}
{{- $user := printf "system:serviceaccount:%s:%s" (include "deschedule.namespace" .) (include "deschedule.account" .) }}
{{- $isOurs := dict "name" "is-deschedule" "expression" (printf "request.userInfo.username == %q" $user) }}
{{- range $feature, $_ := include "deschedule.patched" . | fromYaml }}
{{- $policy := $.Files.Get (printf "admission/%s/policy.yaml" $feature) | fromYaml }}
{{- $name := printf "%s-%s" (include "deschedule.name" $) $feature }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "deschedule.metadata" (dict "root" $ "name" $name) | nindent 2 }}
spec:
  {{- set $policy.spec "matchConditions" (list $isOurs) | toYaml | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "deschedule.metadata" (dict "root" $ "name" $name) | nindent 2 }}
spec:
  policyName: {{ quote $name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
