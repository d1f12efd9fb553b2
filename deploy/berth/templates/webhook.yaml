{{- if .Values.webhook.enabled }}
{{- $service := printf "%s-webhook" (include "berth.name" .) }}
{{- $caBundle := b64enc .Values.webhook.caBundle }}
{{- if not .Values.webhook.existingSecret }}
{{- /* A new CA at each upgrade would reject the running pods until their Secret had caught up. */}}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace $service).data }}
{{- if not $tls }}
{{- $host := printf "%s.%s.svc" $service .Release.Namespace }}
{{- $ca := genCA "berth-webhook-ca" 3650 }}
{{- $cert := genSignedCert $service nil (list $host) 3650 $ca }}
{{- $tls = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $cert.Cert) "tls.key" (b64enc $cert.Key) }}
{{- end }}
{{- $caBundle = index $tls "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "berth.metadata" (list . "-webhook") | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- toYaml $tls | nindent 2 }}
---
{{- end }}
apiVersion: v1
kind: Service
metadata:
  {{- include "berth.metadata" (list . "-webhook") | nindent 2 }}
spec:
  selector:
    {{- include "berth.selectorLabels" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.webhook.servicePort }}, targetPort: webhook, appProtocol: https}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "berth.clusterMetadata" . | nindent 2 }}
  {{- with .Values.webhook.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
  - name: pods.berth.dev
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: {{ .Values.webhook.failurePolicy }}
    timeoutSeconds: 10
    # A later webhook may add a device, or a container that needs its variables.
    reinvocationPolicy: IfNeeded
    clientConfig:
      service:
        name: {{ $service }}
        namespace: {{ quote .Release.Namespace }}
        port: {{ .Values.webhook.servicePort }}
        path: /mutate
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    namespaceSelector:
      {{- include "berth.webhookSelector" .Values.webhook.namespaceExpressions | nindent 6 }}
    objectSelector:
      {{- include "berth.webhookSelector" .Values.webhook.podExpressions | nindent 6 }}
    matchConditions:
      # Berth cannot start without the cluster's own pods, such as its network's, so they must not wait
      # for Berth. One that asks for a device still needs a grant, and a DeviceClass may serve any
      # extended resource.
      - name: not-a-system-pod-without-devices
        expression: >-
          request.namespace != 'kube-system' && !object.spec.?priorityClassName.orValue('').startsWith('system-') ||
          object.spec.?resourceClaims.orValue([]).size() > 0 ||
          (object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).exists(container,
            container.?resources.?limits.orValue({}).exists(name, name.contains('/')))
{{- end }}
