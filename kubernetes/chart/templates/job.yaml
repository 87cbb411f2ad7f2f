{{- define "deschedule.jobSpec" -}}
backoffLimit: 0
activeDeadlineSeconds: {{ .Values.activeDeadlineSeconds | int }}
template:
  metadata:
    labels: {{ merge (dict "app.kubernetes.io/name" "deschedule") (.Values.podLabels | default dict) | toJson }}
    annotations: {{ .Values.podAnnotations | default dict | toJson }}
  spec:
    restartPolicy: Never
    serviceAccountName: {{ include "deschedule.name" . }}
    {{- range $key, $value := pick .Values "priorityClassName" "imagePullSecrets" "nodeSelector" "affinity" "tolerations" }}
    {{- with $value }}
    {{ $key }}: {{ toJson . }}
    {{- end }}
    {{- end }}
    securityContext:
      runAsNonRoot: true
      runAsUser: 65532
      seccompProfile: { type: RuntimeDefault }
    containers:
      - name: deschedule
        image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
          - --policy=/etc/deschedule/policy.yaml
          {{- if .Values.schedulerConfig }}
          - --scheduler-config=/etc/deschedule/scheduler.yaml
          {{- end }}
          {{- range $flag, $value := omit (.Values.cmdOptions | default dict) "dry-run" }}
          - {{ ternary (printf "--%s" $flag) (printf "--%s=%v" $flag $value) (kindIs "invalid" $value) | quote }}
          {{- end }}
          {{- if include "deschedule.isDryRun" . }}
          - --dry-run
          {{- end }}
        {{- with include "deschedule.heap" . }}
        env:
          - { name: NODE_OPTIONS, value: --max-old-space-size={{ . }} }
        {{- end }}
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: { drop: [ALL] }
        volumeMounts:
          - { name: policy, mountPath: /etc/deschedule, readOnly: true }
    volumes:
      - name: policy
        configMap: { name: {{ include "deschedule.name" . }} }
{{- end }}
{{- if not (has .Values.kind (list "CronJob" "Job")) }}
{{- fail "kind must be CronJob or Job: deschedule runs once and exits, so set schedule instead of deschedulingInterval" }}
{{- end }}
apiVersion: batch/v1
kind: {{ .Values.kind }}
metadata:
  {{- include "deschedule.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  suspend: {{ .Values.suspend | default false }}
  {{- if eq .Values.kind "Job" }}
  {{- include "deschedule.jobSpec" . | nindent 2 }}
  {{- else }}
  schedule: {{ .Values.schedule | quote }}
  {{- with .Values.timeZone }}
  timeZone: {{ . | quote }}
  {{- end }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  jobTemplate:
    spec:
      {{- include "deschedule.jobSpec" . | nindent 6 }}
  {{- end }}
