# Five teams, each with a share of the models that it needs.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: pretrain}
spec:
  deserved: {model.berth.dev/H100: 192}
  guarantee: {resource: {model.berth.dev/H100: 64}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: finetune}
spec:
  deserved: {model.berth.dev/H100: 64}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: serving}
spec:
  deserved: {model.berth.dev/L4: 40}
  capability: {model.berth.dev/H100: 8}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec:
  deserved: {model.berth.dev/A100: 80, model.berth.dev/L4: 8}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: notebooks}
spec:
  deserved: {model.berth.dev/A100: 16}
  capability: {model.berth.dev/A100: 16}
  affinity:
    nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [interactive]}
