A node annotation takes cards out of service and removing it brings them back:
  - nodes: {n1: {cards: 3, nvidia.com/nouse-gpuuuid: " gpu0 ,, gpu2,GPU1,"}}
  - {try: 1000, gets: n1 gpu1}
  - {try: {gpu: 2}, pending: TOO_FEW_SUITABLE_CARDS CARD_DISABLED, reason: 2 cards are disabled}
  - nodes: {n1: 3}
  - {try: {gpu: 3}, node: n1}

Both annotations apply together:
  - nodes: {n1: {cards: 3, nvidia.com/nouse-gpuuuid: gpu0, hami.io/device-cordon: gpu1}}
  - inventory: {n1 gpu0 state: DISABLED, n1 gpu1 state: DISABLED, n1 gpu2 state: IN_SERVICE}
  - {try: {gpu: 1, nvidia.com/use-gpuuuid: "gpu0,gpu1"}, pending: CARD_DISABLED CARD_ID_MISMATCH}

Pods on a disabled card stay and are counted:
  - nodes: {n1: 1}
  - pods: {old: {gpumem: 12000, runs: n1 gpu0}}
  - nodes: {n1: {cards: 1, hami.io/device-cordon: gpu0}}
  - inventory: {n1 gpu0: 12000/0/1, n1 gpu0 residents: old.app0}
  - {filter: 1000, pending: CARD_DISABLED, departuresHelp: no}
  - restart:
  - nodes: {n1: 1}
  - {filter: 4001, pending: CARD_MEMORY_SHORT}
  - {filter: 4000, fits: n1}
