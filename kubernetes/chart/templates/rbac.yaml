{{- /* A role's head and its binding. Takes a dict of root, kind, name and, for a Role, namespace. The rules follow it. */}}
{{- define "deschedule.boundRole" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  {{- include "deschedule.metadata" . | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ quote .name }} }
subjects:
  - kind: ServiceAccount
    name: {{ include "deschedule.account" .root | quote }}
    namespace: {{ include "deschedule.namespace" .root | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  {{- include "deschedule.metadata" . | nindent 2 }}
{{- end }}

{{- if (.Values.rbac).create }}
{{- $name := include "deschedule.name" . }}
{{- $evicts := not (include "deschedule.isDryRun" .) }}
{{- $policy := include "deschedule.policy" . | fromYaml }}
{{- $flags := include "deschedule.flags" . | fromYaml }}
{{- $metrics := ($policy.metricsCollector).enabled }}
{{- $secret := dict }}
{{- range $policy.metricsProviders }}
  {{- if eq .source "KubernetesMetrics" }}{{ $metrics = true }}{{ end }}
  {{- if eq .source "Prometheus" }}{{ $secret = ((.prometheus).authToken).secretReference }}{{ end }}
{{- end }}
{{ include "deschedule.boundRole" (dict "root" . "kind" "ClusterRole" "name" $name) }}
rules:
  - { apiGroups: [''], resources: [pods, nodes, namespaces, services, replicationcontrollers], verbs: [list] }
  - { apiGroups: [''], resources: [persistentvolumeclaims, persistentvolumes, resourcequotas], verbs: [list] }
  - { apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [list] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list] }
  - { apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list] }
  - { apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses, volumeattachments], verbs: [list] }
  {{- if $metrics }}
  - { apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [list] }
  {{- end }}
  {{- if $evicts }}
  - { apiGroups: [''], resources: [pods], verbs: [get] }
  - { apiGroups: [''], resources: [pods, nodes], verbs: [watch] }
  - { apiGroups: [''], resources: [pods/eviction], verbs: [create] }
  - { apiGroups: [events.k8s.io], resources: [events], verbs: [create] }
  {{- if include "deschedule.forceDeletes" . }}
  - { apiGroups: [''], resources: [pods], verbs: [delete] }
  {{- end }}
  {{- end }}
  {{- range $resource := include "deschedule.patched" . | fromYaml }}
  - { apiGroups: [''], resources: [{{ $resource }}], verbs: [patch] }
  {{- end }}
---
{{- $leaseNamespace := get $flags "leader-elect-resource-namespace" | default "kube-system" }}
{{ include "deschedule.boundRole" (dict "root" . "kind" "Role" "name" (printf "%s-lease" $name) "namespace" $leaseNamespace) }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ get $flags "leader-elect-resource-name" | default "descheduler" | quote }}]
    verbs: [get{{ if $evicts }}, update{{ end }}]
  {{- if $evicts }}
  # RBAC cannot limit a create to one name.
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  {{- end }}
{{- if $secret }}
---
{{ include "deschedule.boundRole" (dict "root" . "kind" "Role" "name" (printf "%s-prometheus" $name) "namespace" $secret.namespace) }}
rules:
  - { apiGroups: [''], resources: [secrets], resourceNames: [{{ quote $secret.name }}], verbs: [get] }
{{- end }}
{{- end }}
