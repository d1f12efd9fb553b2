# A Lease does not stop a deposed leader's late writes. This does, as each Binding and Eviction names
# its Lease and term. An Eviction has them as labels. A Binding's labels would be copied to its pod, so
# it has them in its field manager: berth.dev/UID/TERM.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "berth.clusterMetadata" . | nindent 2 }}
  # An API server stops watching Leases with the last policy that reads them, and never starts again,
  # so a later install would have no fence. What stays behind matches only Berth's own evictions.
  annotations: {helm.sh/resource-policy: keep}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: coordination.k8s.io/v1, kind: Lease}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, pods/eviction]}
  matchConditions:
    - name: names-a-term
      expression: >-
        object.metadata.?labels[?'berth.dev/lease-uid'].hasValue() ||
        request.options.?fieldManager.orValue('').startsWith('berth.dev/')
  variables:
    - name: leaseUID
      expression: >-
        object.metadata.?labels[?'berth.dev/lease-uid'].orValue(request.options.fieldManager.split('/')[1])
    - name: term
      expression: >-
        object.metadata.?labels[?'berth.dev/leader-term'].orValue(request.options.fieldManager.split('/')[2])
  validations:
    - expression: variables.leaseUID != params.metadata.uid || int(variables.term) >= params.spec.leaseTransitions
      message: the request comes from a deposed leader
      reason: Forbidden
{{- /* The selector keeps the evictions of others from waiting on the API server's cache of Leases. */}}
{{- range $prefix, $match := dict
  "" "{objectSelector: {matchExpressions: [{key: berth.dev/lease-uid, operator: Exists}]}}"
  "bindings." "{resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $prefix }}{{ include "berth.clusterName" $ }}
  labels:
    {{- include "berth.labels" $ | nindent 4 }}
  {{- if not $prefix }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec:
  policyName: {{ include "berth.clusterName" $ }}
  matchResources: {{ $match }}
  paramRef:
    namespace: {{ quote $.Release.Namespace }}
    name: {{ include "berth.name" $ }}
    parameterNotFoundAction: Allow
  validationActions: [Deny]
{{- end }}
