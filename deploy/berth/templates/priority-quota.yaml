{{- if and (hasPrefix "system-" .Values.priorityClassName) (ne .Release.Namespace "kube-system") }}
# GKE and others admit a pod of a system priority class only where a quota covers that class. The
# amount limits nothing, as the namespace may hold other pods of the class.
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "berth.metadata" (list . "-priority") | nindent 2 }}
spec:
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.priorityClassName }}]}
{{- end }}
