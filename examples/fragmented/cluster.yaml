# Three nodes of four cards have 1, 2 and 1 free, and a pod needs four on one node. Try:
#   berth explain train -f examples/fragmented/
#   berth defrag train -f examples/fragmented/
#
# These are plain cards, which the kubelet hands out whole.
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {nvidia.com/gpu.product: NVIDIA-L4, nvidia.com/gpu.memory: "23034"}
status:
  allocatable: {cpu: 48, memory: 192Gi, pods: 110, nvidia.com/gpu: 4}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: {nvidia.com/gpu.product: NVIDIA-L4, nvidia.com/gpu.memory: "23034"}
status:
  allocatable: {cpu: 48, memory: 192Gi, pods: 110, nvidia.com/gpu: 4}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-3
  labels: {nvidia.com/gpu.product: NVIDIA-L4, nvidia.com/gpu.memory: "23034"}
status:
  allocatable: {cpu: 48, memory: 192Gi, pods: 110, nvidia.com/gpu: 4}
---
apiVersion: v1
kind: PodList
items:
  - metadata: {name: render, namespace: video}
    spec:
      nodeName: gpu-1
      containers: &three_cards
        - {name: main, image: example.com/app, resources: {limits: {cpu: 12, nvidia.com/gpu: 3}}}
  - metadata: {name: embed-0, namespace: search}
    spec:
      nodeName: gpu-2
      containers: &one_card
        - {name: main, image: example.com/app, resources: {limits: {cpu: 4, nvidia.com/gpu: 1}}}
  - metadata: {name: embed-1, namespace: search}
    spec: {nodeName: gpu-2, containers: *one_card}
  - metadata: {name: upscale, namespace: video}
    spec: {nodeName: gpu-3, containers: *three_cards}
  - metadata: {name: train, namespace: research}
    spec:
      containers:
        - {name: main, image: example.com/app, resources: {limits: {cpu: 16, nvidia.com/gpu: 4}}}
