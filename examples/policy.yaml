# yaml-language-server: $schema=../schemas/policy.schema.json
# Cleans up, and evens out load and zones. cluster.json is a cluster to try it on.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
maxNoOfPodsToEvictTotal: 20
profiles:
  - name: default
    pluginConfig:
      - name: PodLifeTime
        args:
          maxPodLifeTimeSeconds: 1209600 # 14 days
          namespaces:
            include: [shop]
      - name: RemovePodsHavingTooManyRestarts
        args:
          podRestartThreshold: 50
      - name: LowNodeUtilization
        args:
          thresholds: { cpu: 25, memory: 25 }
          targetThresholds: { cpu: 65, memory: 65 }
    plugins:
      deschedule:
        enabled: [RemoveFailedPods, RemovePodsHavingTooManyRestarts, PodLifeTime]
      balance:
        enabled: [RemovePodsViolatingTopologySpreadConstraint, LowNodeUtilization]
