apiVersion: v1
kind: ServiceAccount
metadata:
  name: deschedule
  # Kustomize renames the subjects below with this account only if their namespaces agree as written.
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: deschedule-evict
rules:
  - { apiGroups: [''], resources: [pods], verbs: [get] }
  - { apiGroups: [''], resources: [pods, nodes], verbs: [watch] }
  - { apiGroups: [''], resources: [pods/eviction], verbs: [create] }
  - { apiGroups: [events.k8s.io], resources: [events], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deschedule-lease
rules:
  # RBAC cannot limit a create to one name.
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [descheduler], verbs: [get, update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: deschedule-read
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: deschedule-read }
subjects:
  - { kind: ServiceAccount, name: deschedule, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: deschedule-evict
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: deschedule-evict }
subjects:
  - { kind: ServiceAccount, name: deschedule, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deschedule-lease
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: deschedule-lease }
subjects:
  - { kind: ServiceAccount, name: deschedule, namespace: kube-system }
