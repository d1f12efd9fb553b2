apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "berth.metadata" (list . "") | nindent 2 }}
data:
  engine.yaml: |
    {{- toYaml .Values.engine.config | nindent 4 }}
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection:
      {{- toYaml .Values.scheduler.clientConnection | nindent 6 }}
    leaderElection:
      leaderElect: true
      resourceNamespace: {{ .Release.Namespace | quote }}
      resourceName: {{ include "berth.name" . }}
      {{- toYaml .Values.scheduler.leaderElection | nindent 6 }}
    profiles:
      {{- range prepend .Values.extraSchedulerNames .Values.schedulerName | uniq }}
      - schedulerName: {{ quote . }}
        plugins:
          multiPoint:
            enabled: [{name: Berth}]
            disabled: [{name: DefaultBinder}, {name: DefaultPreemption}]
        pluginConfig:
          - name: NodeResourcesFit
            args: {ignoredResourceGroups: {{ toJson $.Values.scheduler.deviceResourceGroups }}}
      {{- end }}
