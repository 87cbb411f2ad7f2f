{{- $name := include "deschedule.name" . }}
{{- $evicts := not (include "deschedule.isDryRun" .) }}
{{- $policy := .Values.deschedulerPolicy | default dict }}
{{- $options := .Values.cmdOptions | default dict }}
{{- $metrics := ($policy.metricsCollector).enabled }}
{{- $secret := dict }}
{{- range $policy.metricsProviders }}
{{- if eq .source "KubernetesMetrics" }}{{ $metrics = true }}{{ end }}
{{- if eq .source "Prometheus" }}{{ $secret = ((.prometheus).authToken).secretReference }}{{ end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "deschedule.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "deschedule.metadata" . | nindent 2 }}
rules:
  - apiGroups: ['']
    resources: [pods, nodes, namespaces, services, replicationcontrollers, persistentvolumeclaims, persistentvolumes]
    verbs: [list]
  - { apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [list] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list] }
  - { apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list] }
  - { apiGroups: [storage.k8s.io], resources: [csinodes, volumeattachments], verbs: [list] }
  - { apiGroups: [events.k8s.io], resources: [events], verbs: [list] }
  {{- if $metrics }}
  - { apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [list] }
  {{- end }}
  {{- if $evicts }}
  - { apiGroups: [''], resources: [pods], verbs: [get] }
  - { apiGroups: [''], resources: [pods/eviction], verbs: [create] }
  - { apiGroups: [events.k8s.io], resources: [events], verbs: [create] }
  {{- if include "deschedule.forceDeletes" . }}
  - { apiGroups: [''], resources: [pods], verbs: [delete] }
  {{- end }}
  {{- end }}
---
{{ include "deschedule.binding" (list . "ClusterRole" $name "") }}
{{- if $evicts }}
{{- $namespace := get $options "leader-elect-resource-namespace" | default "kube-system" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-lease
  namespace: {{ $namespace | quote }}
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ get $options "leader-elect-resource-name" | default "descheduler" | quote }}]
    verbs: [get, update]
---
{{ include "deschedule.binding" (list . "Role" (printf "%s-lease" $name) $namespace) }}
{{- end }}
{{- if $secret }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-prometheus
  namespace: {{ $secret.namespace | quote }}
rules:
  - { apiGroups: [''], resources: [secrets], resourceNames: [{{ $secret.name | quote }}], verbs: [get] }
---
{{ include "deschedule.binding" (list . "Role" (printf "%s-prometheus" $name) $secret.namespace) }}
{{- end }}
