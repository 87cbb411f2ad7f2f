# yaml-language-server: $schema=../../schemas/policy.schema.json
# Restores hard and soft topology spread, as after a zone outage.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: topology-spread
    pluginConfig:
      - name: RemovePodsViolatingTopologySpreadConstraint
        args:
          constraints: [DoNotSchedule, ScheduleAnyway]
    plugins:
      balance:
        enabled: [RemovePodsViolatingTopologySpreadConstraint]
