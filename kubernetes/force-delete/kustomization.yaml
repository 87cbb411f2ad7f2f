# Add this component only if the policy enables RemoveStuckTerminatingPods.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: ClusterRole, name: deschedule-evict }
    patch: |
      - op: add
        path: /rules/-
        value: { apiGroups: [''], resources: [pods], verbs: [delete] }
