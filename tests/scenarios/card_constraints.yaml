Types match by substring in any case:
  - nodes: &models
      h20: {cards: [{type: NVIDIA H20}]}
      h200: {cards: [{type: NVIDIA H200}]}
      a10: {cards: [{type: NVIDIA A10}]}
      a100: {cards: [{type: NVIDIA A100}]}
  - {filter: {gpu: 1, nvidia.com/use-gputype: h20}, at: h200, fits: h200}
  - {filter: {gpu: 1, nvidia.com/use-gputype: " a100 ,,"}, fits: a100}
  - {filter: {gpu: 1, nvidia.com/use-gputype: A10, nvidia.com/nouse-gputype: "A100,"}, fits: a10}
  - {filter: {gpu: 1, nvidia.com/use-gputype: " "}, at: a10, fits: a10}
  - {filter: {gpu: 1, nvidia.com/use-gputype: ","}, pending: CARD_TYPE_MISMATCH}

A model matches exactly:
  - nodes: *models
  - {filter: {gpu: 1, berth.dev/device-model: NVIDIA H20}, fits: h20}
  - {filter: {gpu: 1, berth.dev/device-model: "L4, A10"}, fits: a10}
  - {filter: {gpu: 1, berth.dev/device-model: H2}, pending: CARD_TYPE_MISMATCH}

UUIDs match exactly and no-use wins:
  - nodes: {n1: 3}
  - {try: {gpu: 1, nvidia.com/use-gpuuuid: " gpu1 ,"}, gets: n1 gpu1}
  - {try: {gpu: 1, nvidia.com/nouse-gpuuuid: "gpu0, gpu2"}, gets: n1 gpu1}
  - try: {gpu: 1, nvidia.com/use-gpuuuid: "gpu0,gpu2", nvidia.com/nouse-gpuuuid: gpu0}
    gets: n1 gpu2
  - {try: {gpu: 1, nvidia.com/use-gpuuuid: "GPU1,gpu"}, pending: CARD_ID_MISMATCH}

A pod may name the modes that it accepts:
  - nodes: {n1: {cards: [{mode: hami-core}, {mode: mps}]}}
  - {try: {gpu: 1, nvidia.com/vgpu-mode: mps}, gets: n1 gpu1}
  - {try: {gpu: 1, nvidia.com/vgpu-mode: "hami-core,mig"}, gets: n1 gpu0}
  - {try: {gpu: 1, nvidia.com/vgpu-mode: mig}, pending: CARD_TYPE_MISMATCH}

A card in MIG mode takes no pods:
  - nodes: {n1: {cards: [{mode: mig}]}}
  - {filter: 1000, pending: CARD_PARTITIONED}
  - {filter: {gpumem: 1000, nvidia.com/vgpu-mode: mig}, pending: CARD_PARTITIONED}

NUMA binding keeps each container's cards together:
  - nodes: {n1: {cards: [{numa: 0}, {numa: 1}, {numa: 0}]}}
  - {filter: {gpu: 3, nvidia.com/numa-bind: "True"}, pending: NUMA_SPLIT, reason: needs 3...more than 2 suitable}
  - {filter: {gpu: 3, nvidia.com/numa-bind: "false"}, fits: n1}
  - {filter: {apps: [{gpu: 2}, {gpu: 1}], nvidia.com/numa-bind: "1"}, fits: n1}
  - allocate: {gpu: 2, nvidia.com/numa-bind: t}
  - inventory: {n1 gpu0: 16000/100/1, n1 gpu1: 0/0/0, n1 gpu2: 16000/100/1}
