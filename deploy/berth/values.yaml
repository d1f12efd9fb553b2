image:
  # Where you pushed the image that `./dev image` writes.
  repository: berth
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One replica is the leader. The others keep their engines up to date and serve the webhook.
replicas: 2

# Berth schedules the pods with this schedulerName. The webhook sets it on pods that request devices,
# by a limit or by a DRA claim.
schedulerName: berth
# More scheduler names to serve, such as [hami-scheduler, volcano]. Stop those schedulers first.
extraSchedulerNames: []

# A label selector for the nodes to schedule onto, such as "pool=training". Empty means all.
nodePool: ""
# A label selector for the PodGroups to read and write. Empty means all. Set it if another scheduler,
# or another release of Berth, writes the status of some PodGroups.
podGroupSelector: ""

engine:
  # The engine's configuration file, such as {nodePolicy: binpack, cardPolicy: spread}.
  # Queues go here too, such as {queues: {research: {deserved: {nvidia.com/gpu: "8"}}}}.
  config: {}
  resources:
    requests: {cpu: 250m, memory: 256Mi}

hami:
  # HAMi's device ConfigMap, such as hami-scheduler-device. It must be in this release's namespace.
  deviceConfigMap: ""

scheduler:
  # Nodes do not advertise card memory or compute, so kube-scheduler must leave these groups of
  # resources to the engine. List the group of every device resource in the engine's configuration.
  deviceResourceGroups:
    [amd.com, aws.amazon.com, birentech.com, cambricon.com, enflame.com, huawei.com, hygon.com,
     iluvatar.ai, kunlunxin.com, metax-tech.com, mthreads.com, nvidia.com, vastaitech.com, volcano.sh]
  clientConnection: {qps: 500, burst: 1000}
  leaderElection: {leaseDuration: 15s, renewDeadline: 10s, retryPeriod: 2s}
  # Any flags of the shim or of kube-scheduler, such as --device-binding-timeout=20m or --v=4.
  extraArgs: []
  resources:
    requests: {cpu: 500m, memory: 512Mi}

webhook:
  enabled: true
  # With Fail, no pod that the webhook covers can be created while Berth is down.
  failurePolicy: Ignore
  # Leave alone the pods that name default-scheduler, even if they use devices. Unset means true if
  # both nodePool and podGroupSelector are set, as Berth then runs beside another scheduler.
  keepDefaultScheduler: null
  # More matchExpressions, to narrow the namespaces and pods that the webhook sees. Those labelled
  # hami.io/webhook=ignore are always skipped.
  namespaceExpressions: []
  podExpressions: []
  servicePort: 443
  # A TLS Secret of your own for <name>-webhook.<namespace>.svc. If empty, Helm makes one.
  existingSecret: ""
  # With existingSecret: its CA in PEM, or else annotations for a CA injector.
  caBundle: ""
  annotations: {}

# Installs an admission policy that keeps tenants from writing the annotations that record a pod's
# devices, and from changing a pod's queue, gang or max-runtime.
guardGrants: true

# Who may use `kubectl berth`, as a RoleBinding's subjects, such as [{kind: Group, name: platform}].
# They see the pods of every namespace.
readers: []

metrics:
  serviceAnnotations: {}
  serviceLabels: {}
  # For the Prometheus Operator. Give each the labels by which your Prometheus selects it.
  serviceMonitor: {enabled: false, labels: {}}
  prometheusRule: {enabled: false, labels: {}}
  # A ConfigMap, for Grafana's dashboard sidecar.
  grafanaDashboard: {enabled: false, labels: {grafana_dashboard: "1"}}

# Where Berth's own pods run.
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}
podLabels: {}
