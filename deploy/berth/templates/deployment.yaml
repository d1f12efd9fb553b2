apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "berth.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "berth.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "berth.labels" . | nindent 8 }}
        # Berth must be able to start while its webhook is down.
        hami.io/webhook: ignore
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        # Both programs read their configuration once, so a change must replace the pods.
        checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum }}
        kubectl.kubernetes.io/default-container: scheduler
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "berth.name" . }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # A sidecar, so that it starts before the scheduler and stops after it.
        - name: engine
          restartPolicy: Always
          {{- include "berth.container" . | nindent 10 }}
          command: [berth, serve]
          args:
            - --listen=unix:/run/berth/engine.sock
            # `kubectl berth` forwards this port. On loopback, the pod network cannot reach it.
            - --inspector-listen=127.0.0.1:50052
            - --metrics-listen=:9396
            - --config=/etc/berth/config/engine.yaml
            {{- if .Values.hami.deviceConfigMap }}
            - --hami-device-config=/etc/berth/hami/device-config.yaml
            {{- end }}
          ports:
            - {name: engine-metrics, containerPort: 9396}
          # The answer needs the engine's lock, so a hung engine fails it. On the socket, nobody on the
          # pod network can crowd it out.
          livenessProbe:
            exec: {command: [berth, ping, "--server=unix:/run/berth/engine.sock"]}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.engine.resources | nindent 12 }}
          volumeMounts:
            - {name: socket, mountPath: /run/berth}
            - {name: config, mountPath: /etc/berth/config, readOnly: true}
            {{- if .Values.hami.deviceConfigMap }}
            - {name: hami, mountPath: /etc/berth/hami, readOnly: true}
            {{- end }}
      containers:
        - name: scheduler
          {{- include "berth.container" . | nindent 10 }}
          command: [berth-scheduler]
          args:
            - --config=/etc/berth/config/scheduler.yaml
            - --engine-address=unix:/run/berth/engine.sock
            - --pod-name=$(POD_NAME)
            - --reader-role={{ include "berth.name" . }}-reader
            - --usage-history={{ include "berth.name" . }}-usage
            # The lookup would need a role in kube-system, and only serves client certificates.
            - --authentication-skip-lookup
            {{- with .Values.nodePool }}
            - {{ printf "--node-selector=%s" . | quote }}
            {{- end }}
            {{- with .Values.podGroupSelector }}
            - {{ printf "--pod-group-selector=%s" . | quote }}
            {{- end }}
            {{- if .Values.webhook.enabled }}
            - --webhook-cert-file=/etc/berth/tls/tls.crt
            - --webhook-key-file=/etc/berth/tls/tls.key
            {{- $keep := .Values.webhook.keepDefaultScheduler }}
            {{- if kindIs "invalid" $keep }}
            {{- $keep = all .Values.nodePool .Values.podGroupSelector }}
            {{- end }}
            - --webhook-keep-default-scheduler={{ $keep }}
            {{- end }}
            {{- range .Values.scheduler.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: metrics, containerPort: 9395}
            - {name: webhook, containerPort: 9443}
            - {name: kube-scheduler, containerPort: 10259}
          startupProbe:
            httpGet: {scheme: HTTPS, port: kube-scheduler, path: /healthz}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {scheme: HTTPS, port: kube-scheduler, path: /healthz}
            timeoutSeconds: 5
            failureThreshold: 6
          # This covers the engine too: the scheduler is ready once its engine has the cluster.
          readinessProbe:
            httpGet: {port: metrics, path: /readyz}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # Serve the webhook until the Service has dropped this pod.
            preStop: {sleep: {seconds: 5}}
          resources:
            {{- toYaml .Values.scheduler.resources | nindent 12 }}
          volumeMounts:
            - {name: socket, mountPath: /run/berth}
            - {name: config, mountPath: /etc/berth/config, readOnly: true}
            {{- if .Values.webhook.enabled }}
            - {name: tls, mountPath: /etc/berth/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: socket
          emptyDir: {medium: Memory}
        - name: config
          configMap: {name: {{ include "berth.name" . }}}
        {{- with .Values.hami.deviceConfigMap }}
        - name: hami
          configMap: {name: {{ quote . }}}
        {{- end }}
        {{- if .Values.webhook.enabled }}
        - name: tls
          secret:
            secretName: {{ .Values.webhook.existingSecret | default (printf "%s-webhook" (include "berth.name" .)) }}
        {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "berth.selectorLabels" . | nindent 14 }}
      {{- range $key, $value := pick .Values "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
