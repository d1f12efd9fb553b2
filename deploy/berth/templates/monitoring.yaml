{{- $metrics := .Values.metrics }}
{{- if $metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "berth.labelledMetadata" (list . "" $metrics.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "berth.selectorLabels" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: engine-metrics
    # These series name other namespaces and pods than the one that serves them.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- if $metrics.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "berth.labelledMetadata" (list . "" $metrics.prometheusRule.labels) | nindent 2 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $metrics.grafanaDashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "berth.labelledMetadata" (list . "-grafana" $metrics.grafanaDashboard.labels) | nindent 2 }}
data:
  berth.json: {{ .Files.Get "monitoring/grafana.json" | toJson }}
{{- end }}
