# 400 GPUs: 256 H100s in four racks, 96 A100s under static MIG, and 48 L4s that HAMi shares.
# YAML's anchors stand for what `kubectl get nodes -o yaml` would repeat.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: h100-a0
      labels: &h100-labels
        nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
        nvidia.com/gpu.memory: "81559"
        rack: a
    status: &h100
      allocatable: &h100-resources {cpu: "192", memory: 2Ti, pods: "110", nvidia.com/gpu: "8"}
      capacity: *h100-resources
  - {apiVersion: v1, kind: Node, metadata: {name: h100-a1, labels: *h100-labels}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-a2, labels: *h100-labels}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-a3, labels: *h100-labels}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-a4, labels: *h100-labels}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-a5, labels: *h100-labels}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-a6, labels: *h100-labels}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-a7, labels: *h100-labels}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-b0, labels: {<<: *h100-labels, rack: b}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-b1, labels: {<<: *h100-labels, rack: b}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-b2, labels: {<<: *h100-labels, rack: b}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-b3, labels: {<<: *h100-labels, rack: b}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-b4, labels: {<<: *h100-labels, rack: b}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-b5, labels: {<<: *h100-labels, rack: b}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-b6, labels: {<<: *h100-labels, rack: b}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-b7, labels: {<<: *h100-labels, rack: b}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-c0, labels: {<<: *h100-labels, rack: c}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-c1, labels: {<<: *h100-labels, rack: c}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-c2, labels: {<<: *h100-labels, rack: c}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-c3, labels: {<<: *h100-labels, rack: c}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-c4, labels: {<<: *h100-labels, rack: c}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-c5, labels: {<<: *h100-labels, rack: c}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-c6, labels: {<<: *h100-labels, rack: c}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-c7, labels: {<<: *h100-labels, rack: c}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-d0, labels: {<<: *h100-labels, rack: d}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-d1, labels: {<<: *h100-labels, rack: d}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-d2, labels: {<<: *h100-labels, rack: d}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-d3, labels: {<<: *h100-labels, rack: d}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-d4, labels: {<<: *h100-labels, rack: d}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-d5, labels: {<<: *h100-labels, rack: d}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-d6, labels: {<<: *h100-labels, rack: d}}, status: *h100}
  - {apiVersion: v1, kind: Node, metadata: {name: h100-d7, labels: {<<: *h100-labels, rack: d}}, status: *h100}
  - apiVersion: v1
    kind: Node
    metadata:
      name: a100-0
      labels: &a100-labels
        nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB
        nvidia.com/gpu.memory: "81920"
        nvidia.com/gpu.count: "8"
        volcano.sh/nodegroup-name: interactive
    status: &a100
      allocatable: &a100-resources {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/mig-3g.40gb: "16"}
      capacity: *a100-resources
  - {apiVersion: v1, kind: Node, metadata: {name: a100-1, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-2, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-3, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-4, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-5, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-6, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-7, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-8, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-9, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-10, labels: *a100-labels}, status: *a100}
  - {apiVersion: v1, kind: Node, metadata: {name: a100-11, labels: *a100-labels}, status: *a100}
  - apiVersion: v1
    kind: Node
    metadata:
      name: l4-0
      labels: &l4-labels
        nvidia.com/gpu.product: NVIDIA-L4
      annotations:
        hami.io/node-nvidia-register: "GPU-l4-0-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-0-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-0-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-0-3,10,23034,100,NVIDIA L4,0,true:"
    status: &l4
      allocatable: &l4-resources {cpu: "48", memory: 192Gi, pods: "110", nvidia.com/gpu: "40"}
      capacity: *l4-resources
  - {apiVersion: v1, kind: Node, metadata: {name: l4-1, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-1-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-1-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-1-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-1-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-2, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-2-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-2-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-2-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-2-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-3, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-3-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-3-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-3-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-3-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-4, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-4-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-4-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-4-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-4-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-5, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-5-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-5-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-5-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-5-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-6, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-6-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-6-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-6-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-6-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-7, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-7-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-7-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-7-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-7-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-8, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-8-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-8-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-8-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-8-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-9, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-9-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-9-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-9-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-9-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-10, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-10-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-10-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-10-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-10-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
  - {apiVersion: v1, kind: Node, metadata: {name: l4-11, labels: *l4-labels, annotations: {hami.io/node-nvidia-register: "GPU-l4-11-0,10,23034,100,NVIDIA L4,0,true:GPU-l4-11-1,10,23034,100,NVIDIA L4,0,true:GPU-l4-11-2,10,23034,100,NVIDIA L4,0,true:GPU-l4-11-3,10,23034,100,NVIDIA L4,0,true:"}}, status: *l4}
