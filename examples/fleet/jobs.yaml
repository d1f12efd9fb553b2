# One job for each team. The notebooks ask for two slices more than their queue allows.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: llm
  annotations: {berth.dev/queue: pretrain}
spec:
  pytorchReplicaSpecs:
    Master:
      template: &trainer
        metadata:
          annotations: {kueue.x-k8s.io/podset-required-topology: rack}
        spec:
          containers: [{name: pytorch, image: trainer, resources: {limits: {nvidia.com/gpu: 8}}}]
    Worker: {replicas: 7, template: *trainer}
---
apiVersion: batch/v1
kind: Job
metadata: {name: sweep}
spec:
  parallelism: 4
  template:
    metadata:
      annotations: {berth.dev/queue: finetune}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: chat}
spec:
  replicas: 4
  selector: {matchLabels: {app: chat}}
  template:
    metadata:
      labels: {app: chat}
      annotations: {berth.dev/queue: serving}
    spec:
      containers: [{name: main, image: server, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 10000}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: probe
  annotations: {berth.dev/queue: research}
spec:
  containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: v1
kind: Namespace
metadata:
  name: notebooks
  annotations: {berth.dev/queue: notebooks}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: jupyter, namespace: notebooks}
spec:
  replicas: 34
  selector: {matchLabels: {app: jupyter}}
  template:
    metadata:
      labels: {app: jupyter}
    spec:
      containers: [{name: main, image: jupyter, resources: {limits: {nvidia.com/mig-3g.40gb: 1}}}]
