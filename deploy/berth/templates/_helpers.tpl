{{/* Short enough for the longest suffix to fit a Service's 63 characters. */}}
{{- define "berth.name" -}}
{{- ternary .Release.Name (printf "%s-berth" .Release.Name) (contains "berth" .Release.Name) | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{/* For objects outside namespaces, where releases of one name would collide. */}}
{{- define "berth.clusterName" -}}
{{ include "berth.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "berth.selectorLabels" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "berth.labels" -}}
{{ include "berth.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* Takes the root context and a suffix for the name. */}}
{{- define "berth.metadata" -}}
{{- $root := first . -}}
name: {{ include "berth.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "berth.labels" $root | nindent 2 }}
{{- end }}

{{/* Takes the same, and further labels. */}}
{{- define "berth.labelledMetadata" -}}
{{ include "berth.metadata" (initial .) }}
  {{- with last . }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "berth.clusterMetadata" -}}
name: {{ include "berth.clusterName" . }}
labels:
  {{- include "berth.labels" . | nindent 2 }}
{{- end }}

{{- define "berth.container" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* HAMi's opt-out label, then the given expressions. */}}
{{- define "berth.webhookSelector" -}}
matchExpressions:
  - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
  {{- with . }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
