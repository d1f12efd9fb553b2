# Two queues deserve two cards each, and analytics has borrowed all four. A gang of research takes
# its two back. A disruption budget protects the dashboard, so the sweep goes.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 32, memory: 128Gi, pods: 110, nvidia.com/gpu: 2}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2}
status:
  allocatable: {cpu: 32, memory: 128Gi, pods: 110, nvidia.com/gpu: 2}
---
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNode
metadata: {name: rack-1}
spec:
  tier: 1
  members:
    - {type: Node, selector: {exactMatch: {name: gpu-1}}}
    - {type: Node, selector: {exactMatch: {name: gpu-2}}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: analytics}
spec:
  deserved: {nvidia.com/gpu: 2}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec:
  deserved: {nvidia.com/gpu: 2}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: dashboard, namespace: analytics}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: dashboard}}
status: {disruptionsAllowed: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: dashboard
  namespace: analytics
  labels: {app: dashboard}
  annotations: {scheduling.volcano.sh/queue-name: analytics}
spec:
  nodeName: gpu-1
  containers:
    - {name: main, image: example.com/dashboard, resources: {limits: {nvidia.com/gpu: 2}}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: sweep
  namespace: analytics
  labels: {app: sweep}
  annotations: {scheduling.volcano.sh/queue-name: analytics}
spec:
  nodeName: gpu-2
  containers:
    - {name: main, image: example.com/sweep, resources: {limits: {nvidia.com/gpu: 2}}}
status: {phase: Running}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: train, namespace: research}
spec:
  minMember: 2
  queue: research
  networkTopology: {mode: hard, highestTierAllowed: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: train-0
  namespace: research
  annotations: {scheduling.k8s.io/group-name: train}
spec:
  containers:
    - {name: main, image: example.com/train, resources: {limits: {nvidia.com/gpu: 1}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: train-1
  namespace: research
  annotations: {scheduling.k8s.io/group-name: train}
spec:
  containers:
    - {name: main, image: example.com/train, resources: {limits: {nvidia.com/gpu: 1}}}
