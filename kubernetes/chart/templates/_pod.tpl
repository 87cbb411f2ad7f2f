{{/* Three quarters of the memory limit in MiB, or nothing. */}}
{{- define "deschedule.heap" -}}
{{- $limit := include "deschedule.text" ((.Values.resources).limits).memory -}}
{{- $bytesIn := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 -}}
{{- if regexMatch "^[0-9.]+(k|M|G|Ki|Mi|Gi)?$" $limit -}}
{{- divf (mulf (regexFind "^[0-9.]+" $limit) (get $bytesIn (regexFind "[a-zA-Z]*$" $limit)) 0.75) 1048576 | int -}}
{{- end -}}
{{- end -}}

{{/* The heap's size goes in front of the user's own NODE_OPTIONS, where a size of theirs overrides it. */}}
{{- define "deschedule.env" -}}
{{- $env := deepCopy (.Values.env | default list) -}}
{{- with include "deschedule.heap" . -}}
  {{- $heap := printf "--max-old-space-size=%s" . -}}
  {{- $isGiven := false -}}
  {{- range $env -}}
    {{- if eq .name "NODE_OPTIONS" -}}
      {{- $isGiven = true -}}
      {{- if .value }}{{ $_ := set . "value" (printf "%s %s" $heap .value) }}{{ end -}}
    {{- end -}}
  {{- end -}}
  {{- if not $isGiven }}{{ $env = prepend $env (dict "name" "NODE_OPTIONS" "value" $heap) }}{{ end -}}
{{- end -}}
{{- toJson $env -}}
{{- end -}}

{{/* Takes a dict, and writes those of its entries that are set. false and 0 count as set. */}}
{{- define "deschedule.fields" -}}
{{- range $key, $value := . }}
{{- if or $value (has (kindOf $value) (list "bool" "int64" "float64")) }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "deschedule.container" -}}
name: deschedule
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
args:
  - --policy=/etc/deschedule/policy.yaml
  {{- if .Values.schedulerConfig }}
  - --scheduler-config=/etc/deschedule/scheduler.yaml
  {{- end }}
  {{- range $flag, $given := include "deschedule.flags" . | fromYaml }}
  {{- range $value := ternary $given (list $given) (kindIs "slice" $given) }}
  - {{ ternary (printf "--%s" $flag) (printf "--%s=%s" $flag (include "deschedule.text" $value)) (kindIs "invalid" $value) | quote }}
  {{- end }}
  {{- end }}
  {{- if include "deschedule.isDryRun" . }}
  - --dry-run
  {{- end }}
env: {{ include "deschedule.env" . }}
{{- include "deschedule.fields" (dict "imagePullPolicy" .Values.image.pullPolicy) }}
{{- include "deschedule.fields" (pick .Values "envFrom" "resources" "securityContext") }}
volumeMounts:
  - { name: policy, mountPath: /etc/deschedule, readOnly: true }
  {{- range concat (.Values.extraVolumeMounts | default list) (.Values.extraServiceAccountVolumeMounts | default list) }}
  - {{ toJson . }}
  {{- end }}
{{- end -}}

{{- define "deschedule.podSpec" -}}
restartPolicy: Never
serviceAccountName: {{ include "deschedule.account" . | quote }}
{{- include "deschedule.fields" (dict "securityContext" .Values.podSecurityContext) }}
{{- include "deschedule.fields" (pick .Values
  "affinity" "automountServiceAccountToken" "dnsConfig" "dnsPolicy" "hostUsers" "imagePullSecrets" "initContainers"
  "nodeSelector" "priorityClassName" "runtimeClassName" "schedulerName" "tolerations" "topologySpreadConstraints") }}
containers:
  - {{ include "deschedule.container" . | nindent 4 | trim }}
volumes:
  - name: policy
    configMap: { name: {{ include "deschedule.name" . | quote }} }
  {{- range concat (.Values.extraVolumes | default list) (.Values.extraServiceAccountVolumes | default list) }}
  - {{ toJson . }}
  {{- end }}
{{- end -}}

{{/* A failed run is not repeated: a second one would spend the limits again. */}}
{{- define "deschedule.jobSpec" -}}
backoffLimit: 0
activeDeadlineSeconds: {{ include "deschedule.deadline" . }}
{{- include "deschedule.fields" (pick .Values "ttlSecondsAfterFinished") }}
template:
  metadata:
    {{- include "deschedule.metadata" (dict "root" . "labels" .Values.podLabels "annotations" .Values.podAnnotations) | nindent 4 }}
  spec:
    {{- include "deschedule.podSpec" . | nindent 4 }}
{{- end -}}
