# yaml-language-server: $schema=../../schemas/policy.schema.json
# Clears failed pods once they are a day old, those without an owner too.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: failed-pods
    pluginConfig:
      - name: DefaultEvictor
        args:
          podProtections:
            defaultDisabled: [FailedBarePods]
      - name: RemoveFailedPods
        args:
          minPodLifetimeSeconds: 86400
    plugins:
      deschedule:
        enabled: [RemoveFailedPods]
