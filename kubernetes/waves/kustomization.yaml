# Add this component if the policy sets execution.waves or execution.surge. It gives a run an hour to wait for pods.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: CronJob, name: deschedule }
    patch: |
      - { op: replace, path: /spec/jobTemplate/spec/template/spec/containers/0/args/1, value: --timeout=1h }
      - { op: replace, path: /spec/jobTemplate/spec/activeDeadlineSeconds, value: 3660 }
  - target: { kind: Job, name: deschedule }
    patch: |
      - { op: replace, path: /spec/template/spec/containers/0/args/1, value: --timeout=1h }
      - { op: replace, path: /spec/activeDeadlineSeconds, value: 3660 }
