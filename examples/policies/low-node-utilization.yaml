# yaml-language-server: $schema=../../schemas/policy.schema.json
# Moves load from busy nodes to idle ones, by requests.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: low-node-utilization
    pluginConfig:
      - name: LowNodeUtilization
        args:
          thresholds: { cpu: 25, memory: 25 }
          targetThresholds: { cpu: 70, memory: 70 }
    plugins:
      balance:
        enabled: [LowNodeUtilization]
