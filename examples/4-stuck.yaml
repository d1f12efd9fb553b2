# Pods that find no place, each for its own reason.

# Only the A100 node has four cards, and some of them are taken.
apiVersion: v1
kind: Pod
metadata: {name: pretrain, namespace: research}
spec:
  containers:
    - name: train
      image: example.com/train
      resources:
        requests: {cpu: 16, memory: 128Gi}
        limits: {nvidia.com/gpu: 4}
---
# One T4 has too little memory left, and the other is disabled.
apiVersion: v1
kind: Pod
metadata:
  name: ocr-backlog
  namespace: data
  annotations:
    nvidia.com/use-gputype: T4
spec:
  containers:
    - name: worker
      image: example.com/ocr
      resources:
        requests: {cpu: 2, memory: 4Gi}
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 10000}
---
# No node in its zone has this much memory.
apiVersion: v1
kind: Pod
metadata: {name: graph-build, namespace: data}
spec:
  nodeSelector: {topology.kubernetes.io/zone: west}
  containers:
    - name: build
      image: example.com/graph
      resources:
        requests: {cpu: 8, memory: 256Gi}
---
# Invalid: the strategy is misspelt.
apiVersion: v1
kind: Pod
metadata:
  name: typo
  namespace: data
  annotations:
    volcano.sh/resource-strategy-scoring-type: MostAlocated
spec:
  containers:
    - name: main
      image: example.com/main
      resources:
        requests: {cpu: 1}
