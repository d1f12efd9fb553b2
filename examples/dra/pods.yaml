# A GPU and a NIC under one PCIe root.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu-with-nic}
spec:
  spec:
    devices:
      requests:
        - {name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}
        - {name: nic, exactly: {deviceClassName: rdma}}
      constraints:
        - matchAttribute: resource.kubernetes.io/pcieRoot
---
apiVersion: v1
kind: Pod
metadata: {name: train}
spec:
  resourceClaims: [{name: devices, resourceClaimTemplateName: gpu-with-nic}]
  containers:
    - {name: main, image: train, resources: {claims: [name: devices]}}
---
# It has no claim. The class gpu.nvidia.com serves its limit.
apiVersion: v1
kind: Pod
metadata: {name: notebook}
spec:
  containers:
    - {name: main, image: notebook, resources: {limits: {nvidia.com/gpu: 1}}}
---
# Shares of a card. There is room for two of the three.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: share}
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: hami-core-gpu.project-hami.io
            capacity: {requests: {memory: 10Gi, cores: "30"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: chat}
spec:
  replicas: 3
  selector: {matchLabels: {app: chat}}
  template:
    metadata: {labels: {app: chat}}
    spec:
      resourceClaims: [{name: gpu, resourceClaimTemplateName: share}]
      containers:
        - {name: server, image: chat, resources: {claims: [name: gpu]}}
