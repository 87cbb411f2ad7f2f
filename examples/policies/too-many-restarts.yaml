# yaml-language-server: $schema=../../schemas/policy.schema.json
# Gives crash-looping pods a fresh start, perhaps on another node.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: too-many-restarts
    pluginConfig:
      - name: RemovePodsHavingTooManyRestarts
        args:
          podRestartThreshold: 100
          includingInitContainers: true
          states: [CrashLoopBackOff]
    plugins:
      deschedule:
        enabled: [RemovePodsHavingTooManyRestarts]
