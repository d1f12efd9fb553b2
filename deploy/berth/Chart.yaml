apiVersion: v2
name: berth
description: A Kubernetes scheduler that shares GPUs and speaks HAMi's device plugin protocol
type: application
version: 0.2.0
appVersion: 0.2.0
# The -0 lets in versions such as v1.34.2-gke.100, which count as pre-releases.
kubeVersion: ">=1.34.0-0"
