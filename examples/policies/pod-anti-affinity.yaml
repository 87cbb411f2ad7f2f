# yaml-language-server: $schema=../../schemas/policy.schema.json
# Separates pods that must not be together.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: pod-anti-affinity
    plugins:
      deschedule:
        enabled: [RemovePodsViolatingInterPodAntiAffinity]
