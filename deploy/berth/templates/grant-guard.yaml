{{- if .Values.guardGrants }}
# Grants live in a pod's annotations, which its owner could otherwise write. Schedulers and device
# plugins are told from tenants by their rights over the whole cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: grants.{{ include "berth.clusterName" . }}
  labels:
    {{- include "berth.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
  variables:
    - name: after
      expression: object.metadata.?annotations.orValue({})
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
    - name: changed
      expression: >-
        variables.after.filter(key, !(key in variables.before) || variables.before[key] != variables.after[key]) +
        variables.before.filter(key, !(key in variables.after))
    - name: grantKeys
      expression: >-
        variables.changed.filter(key, key.matches('{{ join "|" (list
          "(devices-to-allocate|devices-allocated|predicate-node|predicate-time)$"
          "^berth[.]dev/admitted-queue$"
          "^(hami[.]io|volcano[.]sh)/(vgpu-(node|time|ids-new|mig-allocations)|bind-(phase|time)|kunlun-allocated)$"
          "^(huawei[.]com/Ascend|enflame[.]com/gcu-(assigned|request-size)|mthreads[.]com/gpu-index)"
          "^(CAMBRICON_DSMLU_|AWS_NEURON_IDS|NEURON_ALLOC|NEURON_RESOURCE_TYPE|BAIDU_COM_DEVICE_IDX|assigned-containers)") }}'))
    # These decide whether a pod is admitted, and its grant comes some time before its node is set.
    - name: admissionKeys
      expression: >-
        oldObject == null ? [] : variables.changed.filter(key, key in ['berth.dev/queue', 'berth.dev/gang',
          'berth.dev/gang-size', 'berth.dev/max-runtime', 'scheduling.volcano.sh/queue-name',
          'scheduling.k8s.io/group-name', 'volcano.sh/task-spec'] ||
          key.startsWith('berth.dev/workload') || key.startsWith('gang.scheduling.koordinator.sh/')) +
        ['scheduling.x-k8s.io/pod-group', 'volcano.sh/task-spec', 'pod-group.scheduling.sigs.k8s.io',
          'pod-group.scheduling.sigs.k8s.io/name', 'pod-group.scheduling.sigs.k8s.io/min-available'].filter(key,
          object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
    # A queue pays for the whole of a closed card, so a pod must say at once that it closes its cards.
    # A pending pod may still mend a misspelt policy or selector.
    - name: closes
      expression: >-
        [variables.before, variables.after].map(annotations,
          'berth.dev/avoid-sharing-with' in annotations || 'berth.dev/share-only-with' in annotations ||
          annotations[?'hami.io/gpu-scheduler-policy'].orValue('').contains('mutex'))
    - name: startsToClose
      expression: >-
        oldObject != null && (variables.closes[1] && !variables.closes[0] ||
          has(object.spec.nodeName) && 'hami.io/gpu-scheduler-policy' in variables.changed)
  validations:
    - expression: "!variables.startsToClose || authorizer.group('').resource('pods').check('patch').allowed()"
      message: a pod cannot gain mutex or a sharing selector, nor a bound pod change its card policy; create the pod again
      reason: Forbidden
    # Controllers may patch every pod, but what they create comes from a tenant's template.
    - expression: >-
        variables.grantKeys.size() == 0 ||
        authorizer.group('').resource(oldObject == null ? 'nodes' : 'pods').check('patch').allowed()
      messageExpression: >-
        'the annotation ' + variables.grantKeys[0] + ' is written by the scheduler alone; leave it out, or as it is'
      reason: Forbidden
    - expression: >-
        variables.admissionKeys.size() == 0 || authorizer.group('').resource('pods').check('patch').allowed()
      messageExpression: >-
        variables.admissionKeys[0] + ' cannot change once the pod exists; create the pod again'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: grants.{{ include "berth.clusterName" . }}
  labels:
    {{- include "berth.labels" . | nindent 4 }}
spec:
  policyName: grants.{{ include "berth.clusterName" . }}
  validationActions: [Deny]
{{- end }}
