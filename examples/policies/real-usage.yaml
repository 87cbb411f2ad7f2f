# yaml-language-server: $schema=../../schemas/policy.schema.json
# Moves load by what metrics-server measures, around the mean of the nodes.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
metricsProviders:
  - source: KubernetesMetrics
profiles:
  - name: real-usage
    pluginConfig:
      - name: LowNodeUtilization
        args:
          useDeviationThresholds: true
          thresholds: { cpu: 15 }
          targetThresholds: { cpu: 15 }
          metricsUtilization:
            source: KubernetesMetrics
    plugins:
      balance:
        enabled: [LowNodeUtilization]
