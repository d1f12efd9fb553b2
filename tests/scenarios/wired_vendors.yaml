Kunlun fills a wing, and keeps sets whole:
  - nodes: {n1: {has: {kunlunxin.com/xpu: 8}}}
  - allocate: {name: a, limits: {kunlunxin.com/xpu: 2}}
    hami.io/kunlun-allocated: "n1-kunlun-0,kunlun,98304,100:n1-kunlun-1,kunlun,98304,100:;"
    BAIDU_COM_DEVICE_IDX: "0,1"
    annotations: 6
    lock: no
  - bind: a
  - restart:
  - {allocate: {limits: {kunlunxin.com/xpu: 1}}, BAIDU_COM_DEVICE_IDX: 2}
  - {allocate: {limits: {kunlunxin.com/xpu: 4}}, BAIDU_COM_DEVICE_IDX: "4,5,6,7"}
  - {admit: {limits: {kunlunxin.com/xpu: 3}}, denial: "one of 1, 2, 4, 8"}

Kunlun crosses the wings only at matching places:
  - nodes: {n1: {has: {kunlunxin.com/xpu: 8}, baidu.com/nouse-gpuuuid: "n1-kunlun-0,n1-kunlun-6"}}
  - {try: {limits: {kunlunxin.com/xpu: 4}}, BAIDU_COM_DEVICE_IDX: "1,3,5,7"}
  - filter: {limits: {kunlunxin.com/xpu: 4}, hami.io/no-use-xpu-uuid: n1-kunlun-7}
    pending: WIRING
    reason: in one wing or in the same places of both
  - try:
      limits: {kunlunxin.com/xpu: 2}
      baidu.com/use-gpuuuid: "n1-kunlun-1,n1-kunlun-2,n1-kunlun-5"
      hami.io/use-xpu-uuid: "n1-kunlun-1,n1-kunlun-5,n1-kunlun-7"
    BAIDU_COM_DEVICE_IDX: "1,5"

A shared Kunlun card has parts of one size:
  - nodes: {n1: {hami.io/node-register-xpu: '[{"id":"x0","count":4,"devmem":98304,"devcore":100,"type":"XPU","health":true}]'}}
  - admit: &quarter {limits: {kunlunxin.com/vxpu: 1, kunlunxin.com/vxpu-memory: 100}}
    edits: 0:kunlunxin.com/vxpu-memory=24576
  - {try: {limits: {kunlunxin.com/vxpu: 1}}, shares: 98304/100}
  - filter: {apps: [*quarter, &half {limits: {kunlunxin.com/vxpu: 1, kunlunxin.com/vxpu-memory: 30000}}]}
    pending: CONTAINERS_CONFLICT
  - allocate: {<<: *quarter, name: a}
    hami.io/xpu-devices-allocated: "x0,XPU,24576,25:;"
    hami.io/xpu-devices-to-allocate: "x0,XPU,24576,25:;"
    annotations: 6
    lock: yes
  - bind: a
  - restart:
  - {filter: *half, pending: CARD_TENANCY}
  - {filter: *quarter, fits: n1}

Neuron cores are a mask:
  - nodes:
      n1: &inferentia
        has: {aws.amazon.com/neuron: 4, aws.amazon.com/neuroncore: 8}
        labels: {node.kubernetes.io/instance-type: inf2.24xlarge}
  - {allocate: &core {name: a, limits: {aws.amazon.com/neuroncore: 1}}, AWS_NEURON_IDS: 0}
  - bind: a
  - restart:
  - allocate: {<<: *core, name: b}
    hami.io/aws-neuron-devices-allocated: "n1-AWSNeuron-0,AWSNeuron,0,2:;"
    AWS_NEURON_IDS: 1
    NEURON_RESOURCE_TYPE: aws.amazon.com/neuroncore
    NEURON_ALLOC_TIME: 0
    NEURON_ALLOCATED: "false"
    aws.amazon.com/predicate-node: n1
    annotations: 10
    lock: no
  - bind: b
  - restart:
  - {try: {limits: {aws.amazon.com/neuroncore: 4}}, AWS_NEURON_IDS: "2,3,4,5"}
  - allocate: {limits: {aws.amazon.com/neuron: 3}}
    hami.io/aws-neuron-devices-allocated: >-
      n1-AWSNeuron-1,AWSNeuron,0,3:n1-AWSNeuron-2,AWSNeuron,0,3:n1-AWSNeuron-3,AWSNeuron,0,3:;
    AWS_NEURON_IDS: "1,2,3"
    annotations: 9
  - {admit: {limits: {aws.amazon.com/neuroncore: 3}}, denial: "write 1, or a multiple of 2"}

Inferentia devices are consecutive:
  - nodes: {n1: {<<: *inferentia, aws.amazon.com/nouse-neuron-uuid: n1-AWSNeuron-1}}
  - {try: {limits: {aws.amazon.com/neuron: 2}}, AWS_NEURON_IDS: "2,3"}
  - {try: {limits: {aws.amazon.com/neuron: 1}}, AWS_NEURON_IDS: 0}
  - {filter: {limits: {aws.amazon.com/neuron: 3}}, pending: WIRING, reason: consecutive}

Trainium devices come in aligned blocks:
  - nodes:
      n1:
        has: {aws.amazon.com/neuron: 16, aws.amazon.com/neuroncore: 32}
        aws.amazon.com/nouse-neuron-uuid: n1-AWSNeuron-9
  - {try: {limits: {aws.amazon.com/neuron: 4}}, AWS_NEURON_IDS: "12,13,14,15"}
  - {try: {limits: {aws.amazon.com/neuron: 1}}, AWS_NEURON_IDS: 8}
  - {filter: {limits: {aws.amazon.com/neuron: 2}}, pending: WIRING, reason: "4, 8 or 16", departuresHelp: no}

Each Neuron node has its own number of cores, and a whole device holds them all:
  - nodes: {n1: {has: {aws.amazon.com/neuron: 1, aws.amazon.com/neuroncore: 4}}}
  - {allocate: {name: a, limits: {aws.amazon.com/neuroncore: 2}}, AWS_NEURON_IDS: "0,1"}
  - {try: {limits: {aws.amazon.com/neuroncore: 2}}, AWS_NEURON_IDS: "2,3"}
  - release: a
  - pods:
      whole:
        limits: {aws.amazon.com/neuron: 1}
        runs: n1
        hami.io/aws-neuron-devices-allocated: "n1-AWSNeuron-0,AWSNeuron,0,3:;"
  - {filter: *core, pending: CARD_LAYOUT}

Shared Kunlun cards prefer a wing, and work in any set:
  - nodes:
      n1:
        hami.io/node-register-xpu: >-
          [{"id":"x0","index":0,"count":4,"devmem":98304,"health":true},
          {"id":"x1","index":1,"count":4,"devmem":98304,"health":true},
          {"id":"x2","index":2,"count":4,"devmem":98304,"health":true},
          {"id":"x3","index":3,"count":4,"devmem":98304,"health":true},
          {"id":"x4","index":4,"count":4,"devmem":98304,"health":true},
          {"id":"x5","index":5,"count":4,"devmem":98304,"health":true},
          {"id":"x6","index":6,"count":4,"devmem":98304,"health":true},
          {"id":"x7","index":7,"count":4,"devmem":98304,"health":true}]
  - try: &four {limits: {kunlunxin.com/vxpu: 4, kunlunxin.com/vxpu-memory: 49152}, hami.io/no-use-xpu-uuid: x1}
    gets: n1 x4 x5 x6 x7
  - {try: {<<: *four, hami.io/no-use-xpu-uuid: "x0,x1,x2,x4"}, gets: n1 x3 x5 x6 x7}
