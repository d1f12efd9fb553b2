# Beside examples/batch/reclaim.yaml: a name that tries to forge a series, a card that is stranded
# and a pod that can never start.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: "a\"} 1\nberth_forged{b=\"\\"}
---
apiVersion: v1
kind: Node
metadata: {name: cordoned}
spec: {unschedulable: true}
status:
  allocatable: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: too-large}
spec:
  containers:
    - {name: main, resources: {limits: {nvidia.com/gpu: 9}}}
