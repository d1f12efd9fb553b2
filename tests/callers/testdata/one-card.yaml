apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  annotations: {hami.io/node-nvidia-register: "GPU-0,10,15360,100,NVIDIA-Tesla T4,0,true:"}
status:
  allocatable: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 10}
