{{/* Takes a duration such as 1h30m, and gives whole seconds. */}}
{{- define "deschedule.seconds" -}}
{{- $start := toDate "2006-01-02" "2000-01-01" -}}
{{- sub (mustDateModify . $start | unixEpoch) (unixEpoch $start) -}}
{{- end -}}

{{/* The run's own time limit. It comes before the Job's deadline, so that the run tidies up and reports. */}}
{{- define "deschedule.timeout" -}}
{{- $execution := (.Values.deschedulerPolicy).execution | default dict -}}
{{- $waits := and (or $execution.waves $execution.surge) (not (include "deschedule.isDryRun" .)) -}}
{{- $timeout := "10m" -}}
{{- if $waits }}{{ $timeout = "1h" }}{{ end -}}
{{- with .Values.activeDeadlineSeconds -}}
  {{- $latest := sub . (min 60 (div . 5)) -}}
  {{- if or $waits (lt $latest (include "deschedule.seconds" $timeout | int64)) }}{{ $timeout = printf "%ds" $latest }}{{ end -}}
{{- end -}}
{{- (.Values.cmdOptions).timeout | default $timeout -}}
{{- end -}}

{{- define "deschedule.deadline" -}}
{{- .Values.activeDeadlineSeconds | default (include "deschedule.seconds" (include "deschedule.timeout" .) | add 60) | int64 -}}
{{- end -}}

{{/* Five cron fields can only say an interval that divides an hour or a day. */}}
{{- define "deschedule.schedule" -}}
{{- if ne .Values.kind "Deployment" -}}
  {{- .Values.schedule -}}
{{- else -}}
  {{- $seconds := include "deschedule.seconds" .Values.deschedulingInterval | int64 | max 1 -}}
  {{- if eq $seconds 86400 -}}
    0 0 * * *
  {{- else if and (eq (mod $seconds 3600) 0) (eq (mod 86400 $seconds) 0) -}}
    0 */{{ div $seconds 3600 }} * * *
  {{- else if and (eq (mod $seconds 60) 0) (eq (mod 3600 $seconds) 0) -}}
    */{{ div $seconds 60 }} * * * *
  {{- else -}}
    @every {{ .Values.deschedulingInterval }}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* How many runs there are in four hours, from 3 to 100. Other forms of schedule are taken to be every ten minutes. */}}
{{- define "deschedule.history" -}}
{{- $schedule := include "deschedule.schedule" . -}}
{{- $seconds := 600 -}}
{{- if hasPrefix "@every " $schedule -}}
  {{- $seconds = include "deschedule.seconds" (trimPrefix "@every " $schedule) -}}
{{- else if regexMatch "^\\*(/[0-9]+)? " $schedule -}}
  {{- $seconds = regexFind "^\\S+" $schedule | regexFind "[0-9]+" | default "1" | atoi | mul 60 -}}
{{- end -}}
{{- div 14400 (max 1 $seconds) | max 3 | min 100 -}}
{{- end -}}
