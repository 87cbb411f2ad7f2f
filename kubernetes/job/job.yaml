apiVersion: batch/v1
kind: Job
metadata:
  name: deschedule
spec:
  ttlSecondsAfterFinished: 86400
  # A failed run is not repeated: a second one would spend the limits again.
  backoffLimit: 0
  # A minute past --timeout.
  activeDeadlineSeconds: 660
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: deschedule
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: deschedule
          image: deschedule:0.1.0
          args: [--policy=/etc/deschedule/policy.yaml, --timeout=10m]
          env:
            # Three quarters of the memory limit; docs/deployment.md has a sizing table.
            - name: NODE_OPTIONS
              value: --max-old-space-size=768
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: policy, mountPath: /etc/deschedule, readOnly: true }
      volumes:
        - name: policy
          configMap:
            name: deschedule-policy
