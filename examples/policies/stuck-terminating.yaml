# yaml-language-server: $schema=../../schemas/policy.schema.json
# Force-deletes pods left Terminating on a dead node. It needs the right to delete pods.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: stuck-terminating
    pluginConfig:
      - name: RemoveStuckTerminatingPods
        args:
          minNodeNotReadySeconds: 900
          safeToForceDelete:
            matchLabels:
              example.com/stateless: 'true'
    plugins:
      deschedule:
        enabled: [RemoveStuckTerminatingPods]
