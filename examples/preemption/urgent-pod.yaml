# A full node with two batch pods, and an urgent pod that needs one of its cards.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: "32", memory: 128Gi, nvidia.com/gpu: "2"}
---
apiVersion: v1
kind: Pod
metadata: {namespace: ml, name: train}
spec:
  nodeName: gpu-1
  priority: 10
  containers:
    - {name: main, resources: {limits: {nvidia.com/gpu: "1"}}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {namespace: ml, name: sweep}
spec:
  nodeName: gpu-1
  priority: 0
  containers:
    - {name: main, resources: {limits: {nvidia.com/gpu: "1"}}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {namespace: ml, name: serve}
spec:
  priority: 100
  containers:
    - {name: main, resources: {limits: {nvidia.com/gpu: "1"}}}
