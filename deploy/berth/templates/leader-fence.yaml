# A Lease does not stop a deposed leader's late writes. These policies do, as each Eviction, Binding and
# write to a ResourceClaim names its Lease and term.
{{- /* Takes the root context, a prefix for the name, and whether it outlasts the release. */}}
{{- define "berth.fenceMetadata" -}}
name: {{ index . 1 }}{{ include "berth.clusterName" (first .) }}
labels:
  {{- include "berth.labels" (first .) | nindent 2 }}
{{- if last . }}
annotations: {helm.sh/resource-policy: keep}
{{- end }}
{{- end }}
# This one reads labels. It outlasts the release: an API server stops watching Leases with the last
# policy that reads them and never starts again, so a later install would have no fence.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "berth.fenceMetadata" (list . "" true) | nindent 2 }}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: coordination.k8s.io/v1, kind: Lease}
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: berth.dev/lease-uid, operator: Exists}]
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, pods/eviction]}
  validations:
    - expression: >-
        object.metadata.labels['berth.dev/lease-uid'] != params.metadata.uid ||
        int(object.metadata.labels['berth.dev/leader-term']) >= params.spec.leaseTransitions
      message: the request comes from a deposed leader
      reason: Forbidden
---
# A Binding's labels would be copied to its pod, so it has the field manager berth.dev/UID/TERM instead.
# So has a write to a claim.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "berth.fenceMetadata" (list . "bindings." false) | nindent 2 }}
spec:
  # The Lease is looked up for every writer of these, and a failure there must not stop those.
  failurePolicy: Ignore
  paramKind: {apiVersion: coordination.k8s.io/v1, kind: Lease}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}
      - apiGroups: [resource.k8s.io]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [resourceclaims, resourceclaims/status]
  validations:
    # With a matchCondition, the API server would convert the Lease for CEL twice.
    - expression: >-
        !request.options.?fieldManager.orValue('').startsWith('berth.dev/' + params.metadata.uid + '/') ||
        int(request.options.fieldManager.split('/')[2]) >= params.spec.leaseTransitions
      message: the request comes from a deposed leader
      reason: Forbidden
{{- range $prefix, $isKept := dict "" true "bindings." false }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "berth.fenceMetadata" (list $ $prefix $isKept) | nindent 2 }}
spec:
  policyName: {{ $prefix }}{{ include "berth.clusterName" $ }}
  paramRef:
    namespace: {{ quote $.Release.Namespace }}
    name: {{ include "berth.name" $ }}
    parameterNotFoundAction: Allow
  validationActions: [Deny]
{{- end }}
