# What `kubectl berth` needs: to read the Lease, and to forward a port of the leader's pod. RBAC can
# only limit that by name, and a Deployment's pods have no fixed names, so the leader writes the rules.
# The calls that change anything listen on a Unix socket, which no forwarded port reaches.
{{- $name := include "berth.name" . }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "berth.metadata" (list . "-reader") | nindent 2 }}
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
