apiVersion: v1
kind: Node
metadata:
  name: n1
  annotations:
    hami.io/node-nvidia-register: '[{"id":"GPU-0","count":10,"devmem":16000,"devcore":100,"health":true}]'
---
apiVersion: v1
kind: Pod
metadata:
  name: greedy
  annotations:
    hami.io/vgpu-devices-allocated: "GPU-0,NVIDIA,20000,0:;"
spec:
  nodeName: n1
  containers:
    - {name: main, image: workload, resources: {limits: {nvidia.com/gpu: 1}}}
