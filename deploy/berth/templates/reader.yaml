# What `kubectl berth` needs. A forwarded port reaches only what listens on TCP in the pod, and the
# calls that change anything listen on a Unix socket.
{{- $name := include "berth.name" . }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "berth.metadata" (list . "-reader") | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get]}
  # A Deployment's pods have no fixed names, so these cover the namespace.
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
{{- with .Values.readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "berth.metadata" (list $ "-reader") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-reader}
subjects:
  {{- toYaml . | nindent 2 }}
{{- end }}
