# yaml-language-server: $schema=../../schemas/policy.schema.json
# Returns pods to the nodes that they require or prefer.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: node-affinity
    pluginConfig:
      - name: RemovePodsViolatingNodeAffinity
        args:
          nodeAffinityType:
            - requiredDuringSchedulingIgnoredDuringExecution
            - preferredDuringSchedulingIgnoredDuringExecution
    plugins:
      deschedule:
        enabled: [RemovePodsViolatingNodeAffinity]
