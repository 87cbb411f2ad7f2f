apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
maxNoOfPodsToEvictTotal: 20
profiles:
  - name: default
    plugins:
      deschedule:
        enabled: [RemovePodsViolatingInterPodAntiAffinity]
      balance:
        enabled: [RemovePodsViolatingTopologySpreadConstraint, RemoveDuplicates]
