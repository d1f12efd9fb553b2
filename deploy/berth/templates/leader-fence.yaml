# A Lease does not stop a deposed leader's late writes. This does, as each Binding and Eviction names
# its term.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "berth.clusterMetadata" . | nindent 2 }}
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
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "berth.clusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "berth.clusterName" . }}
  paramRef:
    namespace: {{ quote .Release.Namespace }}
    name: {{ include "berth.name" . }}
    parameterNotFoundAction: Allow
  validationActions: [Deny]
