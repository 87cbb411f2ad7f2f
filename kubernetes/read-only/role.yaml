# All that a dry run, explain or snapshot needs, whatever the policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: deschedule-read
rules:
  - apiGroups: ['']
    resources: [pods, nodes, namespaces, services, replicationcontrollers, persistentvolumeclaims, persistentvolumes]
    verbs: [list]
  - { apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [list] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list] }
  - { apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list] }
  - { apiGroups: [storage.k8s.io], resources: [csinodes, volumeattachments], verbs: [list] }
  - { apiGroups: [events.k8s.io], resources: [events], verbs: [list] }
  - { apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [list] }
