# Add this component only if the policy sets execution.steer. Run "deschedule cleanup" before you remove it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../chart/admission/steer
  - binding.yaml
patches:
  - target: { kind: ClusterRole, name: deschedule-evict }
    patch: |
      - op: add
        path: /rules/-
        value: { apiGroups: [''], resources: [nodes], verbs: [patch] }
