# Headless, because each replica must be scraped: only the leader has the hami_* series.
apiVersion: v1
kind: Service
metadata:
  {{- include "berth.metadata" (list . "-metrics") | nindent 2 }}
    app.kubernetes.io/component: metrics
    {{- with .Values.metrics.serviceLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .Values.metrics.serviceAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "berth.selectorLabels" . | nindent 4 }}
  ports:
    - {name: engine-metrics, port: 9396, targetPort: 9396}
    - {name: metrics, port: 9395, targetPort: metrics}
    - {name: kube-scheduler, port: 10259, targetPort: kube-scheduler, appProtocol: https}
