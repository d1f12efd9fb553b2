# As for kube-scheduler, Lease renewals get their own queue in a busy API server. Otherwise they wait
# behind the leader's Bindings and events, and a burst of pods can cost it the lead.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  {{- include "berth.clusterMetadata" . | nindent 2 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ include "berth.name" . }}, namespace: {{ quote .Release.Namespace }}}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          namespaces: [{{ quote .Release.Namespace }}]
