# Two nodes whose GPUs come through DRA: whole H100s with NICs from NVIDIA's driver and DRANET, and
# a shared A10 from HAMi's driver.
#
#   berth plan -f examples/dra
apiVersion: v1
kind: Node
metadata: {name: h100-1}
status: {allocatable: {cpu: "64", memory: 512Gi}}
---
apiVersion: v1
kind: Node
metadata: {name: a10-2}
status: {allocatable: {cpu: "32", memory: 128Gi}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.nvidia.com}
spec:
  extendedResourceName: nvidia.com/gpu
  selectors:
    - cel: {expression: "device.driver == 'gpu.nvidia.com'"}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: hami-core-gpu.project-hami.io}
spec:
  selectors:
    - cel: {expression: "device.driver == 'hami-core-gpu.project-hami.io'"}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: rdma}
spec:
  selectors:
    - cel: {expression: "device.driver == 'dra.net' && device.attributes['dra.net'].rdma"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: h100-1-gpus}
spec:
  driver: gpu.nvidia.com
  nodeName: h100-1
  pool: {name: h100-1, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes:
        uuid: {string: GPU-h100-0}
        productName: {string: NVIDIA H100}
        resource.kubernetes.io/pcieRoot: {string: "pci0000:00"}
      capacity: {memory: {value: 80Gi}}
    - name: gpu-1
      attributes:
        uuid: {string: GPU-h100-1}
        productName: {string: NVIDIA H100}
        resource.kubernetes.io/pcieRoot: {string: "pci0000:40"}
      capacity: {memory: {value: 80Gi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: h100-1-nics}
spec:
  driver: dra.net
  nodeName: h100-1
  pool: {name: h100-1, generation: 1, resourceSliceCount: 1}
  devices:
    - name: nic-0
      attributes:
        rdma: {bool: true}
        resource.kubernetes.io/pcieRoot: {string: "pci0000:40"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: a10-2-gpus}
spec:
  driver: hami-core-gpu.project-hami.io
  nodeName: a10-2
  pool: {name: a10-2, generation: 1, resourceSliceCount: 1}
  devices:
    - name: hami-gpu-0
      allowMultipleAllocations: true
      attributes:
        uuid: {string: GPU-a10-2}
        productName: {string: NVIDIA A10}
      capacity:
        cores:
          value: "100"
          requestPolicy: {default: "100", validRange: {min: "0", max: "100", step: "1"}}
        memory:
          value: 24Gi
          requestPolicy: {default: 24Gi, validRange: {min: 1Mi, max: 24Gi, step: 1Mi}}
