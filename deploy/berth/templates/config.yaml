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
    percentageOfNodesToScore: 100
    profiles:
      {{- range prepend .Values.extraSchedulerNames .Values.schedulerName | uniq }}
      - schedulerName: {{ quote . }}
        plugins:
          multiPoint:
            enabled: [{name: Berth, weight: 1}]
            disabled:
              - name: DefaultBinder
              - name: DefaultPreemption
              - name: ImageLocality
              - name: NodeResourcesBalancedAllocation
          preScore: {disabled: [{name: NodeResourcesFit}]}
          score: {disabled: [{name: NodeResourcesFit}]}
        pluginConfig:
          - name: NodeResourcesFit
            args: {ignoredResourceGroups: {{ toJson $.Values.scheduler.deviceResourceGroups }}}
          # The built-in default would spread every Deployment over the nodes.
          - name: PodTopologySpread
            args: {defaultingType: List}
      {{- end }}
