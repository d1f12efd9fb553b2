Whole Metax cards go where they cost the fewest links:
  - nodes:
      n1: {has: {metax-tech.com/gpu: 2}, metax-tech.com/gpu.topology.losses: '{"2":110}'}
      n2:
        has: {metax-tech.com/gpu: 4}
        metax-tech.com/gpu.topology.losses: '{"1":0,"2":0}'
        metax-tech.com/nouse-gpuuuid: n2-metax-0
      n3:
        has: {metax-tech.com/gpu: 4}
        metax-tech.com/gpu.topology.losses: '{"2":200}'
        metax-tech.com/gpu.topology.scores: '{"2":110}'
  - {try: {limits: {metax-tech.com/gpu: 2}, hami.io/node-scheduler-policy: spread}, node: n3}
  - allocate: {name: a, limits: {metax-tech.com/gpu: 2}}
    hami.io/metax-gpu-devices-allocated: "n2-metax-1,Metax-GPU,65536,100:n2-metax-2,Metax-GPU,65536,100:;"
    hami.io/metax-gpu-devices-to-allocate: "n2-metax-1,Metax-GPU,65536,100:n2-metax-2,Metax-GPU,65536,100:;"
    annotations: 6
    lock: no
  - bind: a
  - restart:
  - inventory: {n2 n2-metax-1: 65536/100/1}

Shared Metax cards:
  - nodes:
      n1: &one
        metax-tech.com/node-gpu-devices: >-
          [{"uuid":"mx0","totalDevCount":16,"totalCompute":100,"totalVRam":65536,"healthy":true}]
  - admit: &share {limits: {metax-tech.com/sgpu: 1, metax-tech.com/vmemory: 4, metax-tech.com/vcore: 50}}
    metax-tech.com/sgpu-qos-policy: best-effort
  - {try: {limits: {metax-tech.com/sgpu: 1, metax-tech.com/vmemory: 2048Mi}}, shares: 2048/100}
  - allocate: {name: a, apps: [{cpu: 1}, *share]}
    hami.io/metax-sgpu-devices-allocated: ";mx0,Metax-SGPU,4096,50:;"
    hami.io/metax-sgpu-devices-to-allocate: ";mx0,Metax-SGPU,4096,50:;"
    metax-tech.com/gpu-devices-allocated: '[[],[{"uuid":"mx0","compute":50,"vRam":4096}]]'
    metax-tech.com/predicate-time: 0
    annotations: 8
    lock: yes
  - bind: a
  - restart:
  - inventory: {n1 mx0: 4096/50/1}

A card's QoS policy is that of its residents:
  - nodes: {n1: *one}
  - {allocate: &fixed {<<: *share, name: a, metax-tech.com/sgpu-qos-policy: fixed-share}, node: n1}
  - bind: a
  - restart:
  - {filter: *share, pending: CARD_TENANCY, reason: default/a}
  - {filter: {<<: *fixed, name: b}, fits: n1}
  - delete: a
  - {filter: *share, fits: n1}
  - {admit: {<<: *share, metax-tech.com/sgpu-qos-policy: fast}, denial: "best-effort, fixed-share, burst-share"}

Online pods join offline ones whatever cores they hold, and not the other way round:
  - nodes: {n1: *one}
  - allocate: &offline
      name: a
      metax-tech.com/sgpu-app-class: offline
      limits: {metax-tech.com/sgpu: 1, metax-tech.com/vmemory: 4}
    shares: 4096/100
  - {filter: *share, pending: CARD_TENANCY}
  - allocate: &online {<<: *share, name: b, metax-tech.com/sgpu-app-class: online}
    metax-tech.com/gpu-devices-allocated: '[[{"uuid":"mx0","vRam":4096}]]'
  - bind: b
  - release: a
  - restart:
  - {filter: {<<: *share, metax-tech.com/sgpu-app-class: offline}, pending: CARD_TENANCY}
  - {filter: {<<: *online, name: c}, fits: n1}
  - admit: {limits: {metax-tech.com/sgpu: 2}, metax-tech.com/sgpu-app-class: online}
    denial: sgpu-app-class...one device

An online pod goes where it disturbs the fewest:
  - nodes: {n1: *one, n2: *one}
  - {allocate: *offline, node: n1}
  - {allocate: *online, node: n2}
  - {allocate: {<<: *online, name: c}, node: n2}

Whole shared cards come from the smallest link zone that suffices:
  - nodes:
      n1:
        metax-tech.com/node-gpu-devices: >-
          [{"uuid":"a0","totalDevCount":16,"totalCompute":100,"totalVRam":1,"healthy":true,"linkZone":1},
           {"uuid":"a1","totalDevCount":16,"totalCompute":100,"totalVRam":1,"healthy":true,"linkZone":1},
           {"uuid":"a2","totalDevCount":16,"totalCompute":100,"totalVRam":1,"healthy":true,"linkZone":1},
           {"uuid":"b0","totalDevCount":16,"totalCompute":100,"totalVRam":1,"healthy":true,"linkZone":2},
           {"uuid":"b1","totalDevCount":16,"totalCompute":100,"totalVRam":1,"healthy":true,"linkZone":2}]
  - {try: {limits: {metax-tech.com/sgpu: 2}}, gets: n1 b0 b1}
  - {try: {limits: {metax-tech.com/sgpu: 3}}, gets: n1 a0 a1 a2}

Whole Enflame cards:
  - nodes: {n1: {has: {enflame.com/gcu: 2}, enflame.com/nouse-gpuuuid: n1-GCU-0}}
  - allocate: {name: a, limits: {enflame.com/gcu: 1}}
    hami.io/enflame-gcu-devices-allocated: "n1-GCU-1,GCU,100,100:;"
    hami.io/enflame-gcu-devices-to-allocate: "n1-GCU-1,GCU,100,100:;"
    annotations: 6
    lock: no
  - bind: a
  - restart:
  - {filter: {limits: {enflame.com/gcu: 1}}, pending: CARD_IN_USE CARD_DISABLED}

Enflame's slices:
  - nodes:
      n1:
        enflame.com/gcu-drs-capacity: >-
          {"devices":[{"index":"2","minor":"5","capacity":"6"}],
           "profiles":{"1g.6gb":"0","3g.20gb":"1","6g.40gb":"2"}}
  - {try: {limits: {enflame.com/gcu-memory: 7}}, cuts: 3g.20gb}
  - {try: {limits: {enflame.com/gcu-memory: 6000}}, cuts: 1g.6gb}
  # Up to twice the card's 40 GiB an amount counts GiB, and above that MiB.
  - {try: {limits: {enflame.com/gcu-memory: 40}}, cuts: 6g.40gb}
  - {filter: {limits: {enflame.com/gcu-memory: 80}}, pending: CARD_NO_PROFILE}
  - {try: {limits: {enflame.com/gcu-memory: 81}}, cuts: 1g.6gb}
  - {try: {limits: {enflame.com/gcu-core: 51}}, cuts: 6g.40gb}
  - filter: {limits: {enflame.com/drs-gcu: 2}}
    pending: CARD_NO_PROFILE
    reason: offers 1g.6gb of 6144 MiB, 3g.20gb of 20480 MiB, 6g.40gb of 40960 MiB
  - allocate: {name: a, limits: {enflame.com/drs-gcu: 3}}
    hami.io/enflame-vgpu-devices-allocated: "n1-enflame-drs-2,Enflame,20480,50:;"
    enflame.com/gcu-assigned: "false"
    enflame.com/gcu-assigned-time: 0
    enflame.com/gcu-assigned-id: 2
    enflame.com/gcu-assigned-index: 2
    enflame.com/gcu-assigned-minor: 5
    enflame.com/gcu-request-size: 3
    assigned-containers: '{"app0":{"allocated":false,"request":3,"profileID":"1","profileName":"3g.20gb"}}'
    annotations: 12
    lock: no
  - bind: a
  - restart:
  - inventory: {n1 n1-enflame-drs-2: 20480/50/3}

Malformed lists of either vendor name the field:
  - nodes: {n1: {metax-tech.com/node-gpu-devices: '[{"uuid":"mx0","totalVRam":"much"}]'}}
    problem: 'node-gpu-devices...device 0: "totalVRam"'
  - nodes: {n1: {enflame.com/gcu-drs-capacity: '{"devices":[{"capacity":"x"}],"profiles":{"1g.6gb":"0"}}'}}
    problem: 'gcu-drs-capacity...device 0: "capacity"'
