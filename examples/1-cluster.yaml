# A small mixed cluster. `kubectl get priorityclasses,nodes -o yaml` gives the same for a real one.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: serving}
value: 1000
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: training}
value: 100
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: standard}
value: 10
globalDefault: true
---
# HAMi's device plugin lists a node's cards in an annotation. `count` is how many containers may
# share a card, and the node advertises the sum of those as nvidia.com/gpu.
apiVersion: v1
kind: Node
metadata:
  name: a100-1
  labels: {topology.kubernetes.io/zone: east}
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-a100-0","index":0,"count":10,"devmem":81920,"devcore":100,
        "type":"NVIDIA A100-SXM4-80GB","numa":0,"mode":"hami-core","health":true},
       {"id":"GPU-a100-1","index":1,"count":10,"devmem":81920,"devcore":100,
        "type":"NVIDIA A100-SXM4-80GB","numa":0,"mode":"hami-core","health":true},
       {"id":"GPU-a100-2","index":2,"count":10,"devmem":81920,"devcore":100,
        "type":"NVIDIA A100-SXM4-80GB","numa":1,"mode":"hami-core","health":true},
       {"id":"GPU-a100-3","index":3,"count":10,"devmem":81920,"devcore":100,
        "type":"NVIDIA A100-SXM4-80GB","numa":1,"mode":"hami-core","health":true}]
status:
  allocatable: {cpu: 64, memory: 512Gi, pods: 110, nvidia.com/gpu: 40}
---
apiVersion: v1
kind: Node
metadata:
  name: a10-1
  labels: {topology.kubernetes.io/zone: east}
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-a10-0","index":0,"count":10,"devmem":23028,"devcore":100,
        "type":"NVIDIA A10","mode":"hami-core","health":true},
       {"id":"GPU-a10-1","index":1,"count":10,"devmem":23028,"devcore":100,
        "type":"NVIDIA A10","mode":"hami-core","health":true}]
status:
  allocatable: {cpu: 32, memory: 128Gi, pods: 110, nvidia.com/gpu: 20}
---
apiVersion: v1
kind: Node
metadata:
  name: t4-1
  labels: {topology.kubernetes.io/zone: west}
  annotations:
    # An operator has taken this card out of service. Removing the annotation brings it back.
    nvidia.com/nouse-gpuuuid: GPU-t4-1
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-t4-0","index":0,"count":10,"devmem":15360,"devcore":100,
        "type":"NVIDIA-Tesla T4","mode":"hami-core","health":true},
       {"id":"GPU-t4-1","index":1,"count":10,"devmem":15360,"devcore":100,
        "type":"NVIDIA-Tesla T4","mode":"hami-core","health":true}]
status:
  allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 20}
---
# NVIDIA's own device plugin, without HAMi: these two cards go to pods whole.
apiVersion: v1
kind: Node
metadata:
  name: l4-1
  labels:
    topology.kubernetes.io/zone: west
    nvidia.com/gpu.product: NVIDIA-L4
    nvidia.com/gpu.memory: "23034"
spec:
  taints:
    - {key: team, value: video, effect: NoSchedule}
status:
  allocatable: {cpu: 24, memory: 96Gi, pods: 110, nvidia.com/gpu: 2}
---
apiVersion: v1
kind: Node
metadata:
  name: cpu-1
  labels: {topology.kubernetes.io/zone: west}
status:
  allocatable: {cpu: 48, memory: 192Gi, pods: 110}
