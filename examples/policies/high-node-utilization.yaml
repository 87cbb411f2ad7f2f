# yaml-language-server: $schema=../../schemas/policy.schema.json
# Empties idle nodes for an autoscaler to remove. The scheduler must score by MostAllocated.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: high-node-utilization
    pluginConfig:
      - name: HighNodeUtilization
        args:
          thresholds: { cpu: 30, memory: 30 }
    plugins:
      balance:
        enabled: [HighNodeUtilization]
