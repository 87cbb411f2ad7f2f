# yaml-language-server: $schema=../../schemas/policy.schema.json
# Recycles running pods after a week, outside kube-system.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
maxNoOfPodsToEvictTotal: 10
profiles:
  - name: pod-lifetime
    pluginConfig:
      - name: PodLifeTime
        args:
          maxPodLifeTimeSeconds: 604800
          states: [Running]
          namespaces:
            exclude: [kube-system]
    plugins:
      deschedule:
        enabled: [PodLifeTime]
