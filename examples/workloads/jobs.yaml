# berth plan -f examples/1-cluster.yaml -f examples/workloads/
apiVersion: apps/v1
kind: Deployment
metadata: {name: embed, namespace: serving}
spec:
  replicas: 2
  selector:
    matchLabels: {app: embed}
  template:
    metadata:
      labels: {app: embed}
    spec:
      containers:
        - name: server
          image: embed
          resources:
            limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6000}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: finetune, namespace: research}
spec:
  minAvailable: 2
  tasks:
    - name: worker
      replicas: 2
      template:
        spec:
          containers:
            - name: trainer
              image: finetune
              resources:
                limits: {nvidia.com/gpu: 1}
