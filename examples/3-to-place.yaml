# Pods that find a place. They are listed in the order in which they are tried, highest priority
# first, which is also the order in which grpc-demo.sh asks for them.

# A share of one card: MiB of its memory and percent of its compute.
apiVersion: v1
kind: Pod
metadata:
  name: chat-1
  namespace: serving
  labels: {app: chat, tier: online}
spec:
  priorityClassName: serving
  containers:
    - name: server
      image: example.com/chat
      resources:
        requests: {cpu: 8, memory: 48Gi}
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 40000, nvidia.com/gpucores: 50}
---
# Keeps off the card of its other replica, so that one card cannot take both down.
apiVersion: v1
kind: Pod
metadata:
  name: embed-1
  namespace: serving
  labels: {app: embed, tier: online}
  annotations:
    berth.dev/avoid-sharing-with: app=embed
    berth.dev/device-model: NVIDIA A10
spec:
  priorityClassName: serving
  containers:
    - name: server
      image: example.com/embed
      resources:
        requests: {cpu: 2, memory: 8Gi}
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6000, nvidia.com/gpucores: 25}
---
# Two containers with a share each, and only other online pods as neighbours.
apiVersion: v1
kind: Pod
metadata:
  name: speech
  namespace: serving
  labels: {app: speech, tier: online}
  annotations:
    berth.dev/share-only-with: tier=online
    nvidia.com/use-gputype: A10
    nvidia.com/nouse-gputype: A100
spec:
  priorityClassName: serving
  containers:
    - name: listen
      image: example.com/listen
      resources:
        requests: {cpu: 2, memory: 4Gi}
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 25}
    - name: speak
      image: example.com/speak
      resources:
        requests: {cpu: 1, memory: 4Gi}
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 3000}
---
# Two whole cards on one NUMA node. The init container needs more CPU than the training does, so
# that is what the node must have free.
apiVersion: v1
kind: Pod
metadata:
  name: finetune
  namespace: research
  annotations:
    nvidia.com/numa-bind: "true"
spec:
  priorityClassName: training
  initContainers:
    - name: tokenize
      image: example.com/tokenize
      resources:
        requests: {cpu: 24, memory: 32Gi}
  containers:
    - name: train
      image: example.com/train
      resources:
        requests: {cpu: 16, memory: 192Gi}
        limits: {nvidia.com/gpu: 2}
---
# A whole card on the node that is kept for its team.
apiVersion: v1
kind: Pod
metadata: {name: transcode, namespace: video}
spec:
  nodeSelector: {nvidia.com/gpu.product: NVIDIA-L4}
  tolerations:
    - {key: team, value: video, effect: NoSchedule}
  containers:
    - name: ffmpeg
      image: example.com/ffmpeg
      resources:
        requests: {cpu: 8, memory: 16Gi}
        limits: {nvidia.com/gpu: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: notebook
  namespace: research
  annotations:
    nvidia.com/use-gputype: T4
spec:
  containers:
    - name: jupyter
      image: example.com/jupyter
      resources:
        requests: {cpu: 2, memory: 8Gi}
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 8000}
---
# Volcano's per-pod strategy: go where CPU and memory would be least used.
apiVersion: v1
kind: Pod
metadata:
  name: etl
  namespace: data
  annotations:
    volcano.sh/resource-strategy-scoring-type: LeastAllocated
    volcano.sh/resource-strategy-weight: '{"cpu": 2, "memory": 1}'
spec:
  containers:
    - name: spark
      image: example.com/spark
      resources:
        requests: {cpu: 12, memory: 48Gi}
---
# It asks for nothing, so it is placed by backfill, after all the others.
apiVersion: v1
kind: Pod
metadata: {name: report, namespace: data}
spec:
  containers:
    - {name: mail, image: example.com/mail}
