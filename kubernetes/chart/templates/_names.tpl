{{- define "deschedule.appName" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* A CronJob's name may have 52 characters. */}}
{{- define "deschedule.name" -}}
{{- $app := include "deschedule.appName" . -}}
{{- $usual := ternary .Release.Name (printf "%s-%s" .Release.Name $app) (contains $app .Release.Name) -}}
{{- .Values.fullnameOverride | default $usual | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "deschedule.namespace" -}}
{{- .Values.namespaceOverride | default .Release.Namespace -}}
{{- end -}}

{{- define "deschedule.account" -}}
{{- $fallback := ternary (include "deschedule.name" .) "default" (not (empty (.Values.serviceAccount).create)) -}}
{{- (.Values.serviceAccount).name | default $fallback -}}
{{- end -}}

{{/*
An object's metadata. Takes a dict of root, and of any of name, namespace, labels and annotations.
Labels and annotations must be strings, and --set makes numbers and booleans.
*/}}
{{- define "deschedule.metadata" -}}
{{- $own := dict "app.kubernetes.io/name" (include "deschedule.appName" .root) "app.kubernetes.io/instance" .root.Release.Name -}}
{{- $metadata := pick . "name" "namespace" -}}
{{- range $field, $sources := dict "labels" (list $own .root.Values.commonLabels .labels) "annotations" (list .annotations) -}}
  {{- $entries := dict -}}
  {{- range $source := compact $sources -}}
    {{- range $key, $value := $source -}}
      {{- if not (kindIs "invalid" $value) }}{{ $_ := set $entries $key (include "deschedule.text" $value) }}{{ end -}}
    {{- end -}}
  {{- end -}}
  {{- if $entries }}{{ $_ := set $metadata $field $entries }}{{ end -}}
{{- end -}}
{{- toYaml $metadata -}}
{{- end -}}

{{/* A scalar as text. toString would write a million as 1e+06. */}}
{{- define "deschedule.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end -}}
{{- end -}}
