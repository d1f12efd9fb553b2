# Pods that already run. HAMi's record gives each card as id,vendor,MiB,cores and ends each
# container with a semicolon.
apiVersion: v1
kind: Pod
metadata:
  name: chat-0
  namespace: serving
  labels: {app: chat, tier: online}
  annotations:
    hami.io/vgpu-node: a100-1
    hami.io/vgpu-devices-allocated: "GPU-a100-0,NVIDIA,40000,50:;"
spec:
  nodeName: a100-1
  priorityClassName: serving
  containers:
    - name: server
      image: example.com/chat
      resources:
        requests: {cpu: 8, memory: 48Gi}
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 40000, nvidia.com/gpucores: 50}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: embed-0
  namespace: serving
  labels: {app: embed, tier: online}
  annotations:
    hami.io/vgpu-node: a10-1
    hami.io/vgpu-devices-allocated: "GPU-a10-0,NVIDIA,6000,25:;"
spec:
  nodeName: a10-1
  priorityClassName: serving
  containers:
    - name: server
      image: example.com/embed
      resources:
        requests: {cpu: 2, memory: 8Gi}
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6000, nvidia.com/gpucores: 25}
status: {phase: Running}
---
# It sits on the disabled card, where it stays and is still counted.
apiVersion: v1
kind: Pod
metadata:
  name: ocr-0
  namespace: serving
  labels: {app: ocr, tier: online}
  annotations:
    hami.io/vgpu-node: t4-1
    hami.io/vgpu-devices-allocated: "GPU-t4-1,NVIDIA,4000,0:;"
spec:
  nodeName: t4-1
  containers:
    - name: server
      image: example.com/ocr
      resources:
        requests: {cpu: 2, memory: 4Gi}
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}
status: {phase: Running}
