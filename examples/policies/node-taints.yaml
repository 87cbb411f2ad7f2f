# yaml-language-server: $schema=../../schemas/policy.schema.json
# Takes pods off nodes that were tainted after they started, but leaves cordons and pressure alone.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: node-taints
    pluginConfig:
      - name: RemovePodsViolatingNodeTaints
        args:
          ignoreWellKnownTaints: true
    plugins:
      deschedule:
        enabled: [RemovePodsViolatingNodeTaints]
