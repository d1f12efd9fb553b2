A grant carries what the device plugin expects:
  - nodes: {n1: 1}
  - wait: 90s
  - allocate: {gpu: 1, gpumem: 3000, gpucores: 30}
    hami.io/vgpu-devices-allocated: "gpu0,NVIDIA,3000,30:;"
    hami.io/vgpu-devices-to-allocate: "gpu0,NVIDIA,3000,30:;"
    hami.io/vgpu-node: n1
    hami.io/vgpu-time: 90
    hami.io/bind-phase: allocating
    hami.io/bind-time: 90
    label hami.io/vgpu-node: n1
    lock: yes
  - {allocate: {cpu: 1}, annotations: 0, lock: no}

A name too long for a label is written only as an annotation:
  - nodes: {a-node-whose-name-is-longer-than-the-sixty-three-letters-of-a-label: 1}
  - {allocate: 1000, annotations: 6, labels: 0}

A record has a position for every container and reads back the same:
  - nodes: {n1: 1}
  - allocate: {name: a, apps: [{}, 4000, {}]}
    hami.io/vgpu-devices-allocated: ";gpu0,NVIDIA,4000,0:;;"
  - bind: a
  - restart:
  - inventory: {n1 gpu0: 4000/0/1, n1 gpu0 residents: a.app1}

Init containers come first in a record:
  - nodes: {n1: 2}
  - allocate: {init: [{}], apps: [{gpu: 2, gpumem: 3000, gpucores: 30}, {}]}
    hami.io/vgpu-devices-allocated: ";gpu0,NVIDIA,3000,30:gpu1,NVIDIA,3000,30:;;"

An unpadded record is matched to the containers that ask for cards:
  - nodes: {n1: 2}
  - pods:
      a: {init: [{}], apps: [4000, {}, 2000], initExits: [0], runs: n1,
          record: "gpu0,NVIDIA,4000,0:;gpu1,NVIDIA,2000,0,extra:;"}
  - inventory: {n1 gpu0: 4000/0/1, n1 gpu0 residents: a.app0, n1 gpu1 residents: a.app2}

A recorded memory of zero means no limit:
  - nodes: {n1: 1}
  - pods: {a: {gpu: 1, runs: n1, record: "gpu0,NVIDIA,0,0:;"}}
  - {filter: 1, pending: CARD_MEMORY_SHORT}

A broken record names its pod and blocks the node's cards:
  - nodes: {n1: 2}
  - pods: {a: {gpumem: 4000, runs: n1, record: "gpu0,NVIDIA,40"}}
    problem: pod default/a...hami.io/vgpu-devices-allocated...cut short
  - &blocked {filter: 1000, pending: CARD_UNACCOUNTED, reason: 2 cards...default/a}
  - {update: {a: {record: "gpu0,NVIDIA,-1,0:;"}}, problem: memory "-1"}
  - *blocked
  - inventory: {n1 gpu0: 0/0/0, n1 problems: default/a}
  - {update: {a: {record: "gpu0,NVIDIA,4294971296,0:;"}}, problem: memory}
  - *blocked
  - {update: {a: {record: "gpu0,NVIDIA,4000:;"}}, problem: not of the form}
  - *blocked
  - {update: {a: {record: ";"}}, problem: lists 0 cards}
  - *blocked
  - update: {a: {record: "gpu0,NVIDIA,4000,0:;", hami.io/vgpu-node: n2}}
    problem: made for node "n2"
  - *blocked
  - update: {a: {hami.io/vgpu-node: n1}}
  - {filter: 1000, fits: n1}

A node may list its cards in the comma form:
  - nodes: {n1: {hami.io/node-nvidia-register: "GPU-a,10,8000,100,NVIDIA-T4,0,true:"}}
  - {allocate: {gpu: 1}, gets: n1 GPU-a, shares: 8000/100}

A card with no health field is unhealthy and unknown fields are ignored:
  - nodes:
      n1: {hami.io/node-nvidia-register: '[{"id":"a","count":10,"devmem":8000,"custominfo":{}}]'}
  - {filter: 1000, pending: CARD_UNHEALTHY}

A broken record on a pod without cards blocks nothing:
  - nodes: {n1: 1}
  - pods: {a: {cpu: 1, runs: n1, record: garbage, berth.dev/unreadable: so it says}}
  - {filter: 16000, fits: n1}

A record on a pod that asks for no cards holds none:
  - nodes: {n1: 1}
  - pods: {squatter: {cpu: 1, runs: n1, hami.io/vgpu-devices-allocated: "gpu0,NVIDIA,16000,100:;"}}
  - {allocate: {gpu: 1}, gets: n1 gpu0}

A record that a pending pod brings along is not its grant:
  - nodes: {n1: 2}
  - pods: {owner: {gpu: 1, runs: n1 gpu0}}
  - allocate: {gpumem: 1000, hami.io/vgpu-devices-to-allocate: "gpu0,NVIDIA,16000,100:;"}
    hami.io/vgpu-devices-to-allocate: "gpu1,NVIDIA,1000,0:;"
