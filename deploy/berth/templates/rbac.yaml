{{- $name := include "berth.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "berth.metadata" (list . "") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "berth.clusterMetadata" . | nindent 2 }}
rules:
  # Placing pods. HAMi's protocol lives in annotations, hence the patches.
  - {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [namespaces, resourcequotas], verbs: [list, watch]}
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch]}
  # Preempting. An eviction cannot go past a disruption budget, as a deletion could.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  # Gangs and queues, even where they are not defined. Volcano's PodGroup has no status subresource.
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [list, watch, patch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [patch]}
  - {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [list, watch]}
  - {apiGroups: [scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.x-k8s.io, scheduling.k8s.io], resources: [podgroups/status], verbs: [patch]}
  - {apiGroups: [scheduling.k8s.io, scheduling.sigs.k8s.io], resources: [podgroups], verbs: [list, watch]}
  # Reading the workload that a new pod belongs to, to make a gang of it.
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  - {apiGroups: [kubeflow.org], resources: [pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs], verbs: [get]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [get]}
  - {apiGroups: [ray.io], resources: [rayclusters], verbs: [get]}
  - {apiGroups: [sparkoperator.k8s.io], resources: [sparkapplications], verbs: [get]}
  {{- range (.Values.engine.config | default dict).workloadKinds }}
  {{- if .podSets }}
  - apiGroups: [{{ splitList "/" .apiVersion | first | quote }}]
    resources: [{{ .resource | default (printf "%ss" (lower .kind)) | quote }}]
    verbs: [get]
  {{- end }}
  {{- end }}
  # Volumes. The engine reads them, and kube-scheduler's plugin binds them.
  - apiGroups: [""]
    resources: [persistentvolumes, persistentvolumeclaims]
    verbs: [get, list, watch, update]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
    verbs: [list, watch]
  # Dynamic resource allocation. Berth creates and deletes only the claims for extended resources.
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceslices, resourceclaimtemplates]
    verbs: [list, watch]
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status, resourceclaims/binding], verbs: [update]}
  # Checking who reads its metrics.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "berth.clusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "berth.clusterName" . }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "berth.metadata" (list . "") | nindent 2 }}
rules:
  # RBAC cannot limit a creation to one name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get, update]}
  # Pointing the readers' Role at the leader's pod. Berth can grant only what it may do itself.
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], resourceNames: [{{ $name }}-reader], verbs: [get, update]}
  - {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
  # The history of usage, with one ConfigMap for each of 91 days.
  - {apiGroups: [""], resources: [configmaps], verbs: [list, create]}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ range $slot := until 91 }}{{ if $slot }}, {{ end }}{{ $name }}-usage-{{ $slot }}{{ end }}]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "berth.metadata" (list . "") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
