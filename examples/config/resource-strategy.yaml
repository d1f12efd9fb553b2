# berth plan -f examples/ --config examples/config/resource-strategy.yaml
#
# Packs GPUs and spreads CPU, in place of the default lookahead policy. Every key is optional, and
# proto/berth/v1/config.proto describes them all.
cardPolicy: binpack
grantLease: 2m

# The `arguments` block of Volcano's resource-strategy-fit plugin, as it is.
resourceStrategyFit:
  resourceStrategyFitWeight: 10
  resources:
    nvidia.com/gpu: {type: MostAllocated, weight: 2}
    cpu: {type: LeastAllocated, weight: 1}
