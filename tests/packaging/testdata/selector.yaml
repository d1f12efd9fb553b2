# Placing this pod takes berth-cel, as only the second card passes its selector.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: "8", memory: 32Gi, pods: "110"}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: n1}
spec:
  driver: gpu.example.com
  nodeName: n1
  pool: {name: n1, generation: 1, resourceSliceCount: 1}
  devices:
    - {name: old-card, attributes: {driverVersion: {version: 1.9.0}}}
    - {name: new-card, attributes: {driverVersion: {version: 1.10.0}}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: recent}
spec:
  selectors:
    - cel: {expression: "device.attributes['gpu.example.com'].driverVersion.isGreaterThan(semver('1.9.5'))"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: recent}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: recent}}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: train}
spec:
  resourceClaims: [{name: gpu, resourceClaimTemplateName: recent}]
  containers: [{name: main, resources: {claims: [{name: gpu}]}}]
