# All that a dry run, explain or snapshot needs, whatever the policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: deschedule-read
rules:
  - { apiGroups: [''], resources: [pods, nodes, namespaces, services, replicationcontrollers], verbs: [list] }
  - { apiGroups: [''], resources: [persistentvolumeclaims, persistentvolumes, resourcequotas], verbs: [list] }
  - { apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [list] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list] }
  - { apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list] }
  - { apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses, volumeattachments], verbs: [list] }
  - { apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [list] }
  # The Lease holds the record of earlier runs.
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [descheduler], verbs: [get] }
