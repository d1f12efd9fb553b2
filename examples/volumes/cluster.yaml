# berth plan -f examples/volumes/
#
# Three replicas must each have a node and a new disk. All nodes have free cards, but only zone a
# has the storage for such a disk, so the third replica waits.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: a-0
      labels: {kubernetes.io/hostname: a-0, topology.kubernetes.io/zone: a}
    status: &size
      allocatable: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 4}
  - metadata:
      name: a-1
      labels: {kubernetes.io/hostname: a-1, topology.kubernetes.io/zone: a}
    status: *size
  - metadata:
      name: b-0
      labels: {kubernetes.io/hostname: b-0, topology.kubernetes.io/zone: b}
    status: *size
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disk.example.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk.example.com}
spec: {storageCapacity: true}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: a-0}
spec:
  drivers:
    - {name: disk.example.com, nodeID: a-0, allocatable: {count: 16}}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacityList
items:
  - metadata: {name: fast-a, namespace: kube-system}
    storageClassName: fast
    nodeTopology:
      matchLabels: {topology.kubernetes.io/zone: a}
    capacity: 2Ti
  - metadata: {name: fast-b, namespace: kube-system}
    storageClassName: fast
    nodeTopology:
      matchLabels: {topology.kubernetes.io/zone: b}
    capacity: 40Gi
---
apiVersion: v1
kind: Namespace
metadata:
  name: serving
  labels: {team: inference}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: weights}
spec:
  capacity: {storage: 500Gi}
  accessModes: [ReadOnlyMany]
  csi: {driver: files.example.com, volumeHandle: weights}
  claimRef: {namespace: serving, name: weights}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: weights, namespace: serving}
spec:
  accessModes: [ReadOnlyMany]
  storageClassName: ""
  volumeName: weights
  resources:
    requests: {storage: 500Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: chat, namespace: serving}
spec:
  replicas: 3
  selector:
    matchLabels: {app: chat}
  template:
    metadata:
      labels: {app: chat}
    spec:
      containers:
        - name: server
          image: chat
          ports:
            - {containerPort: 8000, hostPort: 8000}
          resources:
            limits: {nvidia.com/gpu: 1}
      volumes:
        - name: weights
          persistentVolumeClaim: {claimName: weights}
  volumeClaimTemplates:
    - metadata: {name: cache}
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: fast
        resources:
          requests: {storage: 100Gi}
