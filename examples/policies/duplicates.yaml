# yaml-language-server: $schema=../../schemas/policy.schema.json
# Unstacks replicas that share a node.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: duplicates
    plugins:
      balance:
        enabled: [RemoveDuplicates]
