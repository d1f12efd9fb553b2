apiVersion: v2
name: berth
description: A Kubernetes scheduler that shares GPUs and speaks HAMi's device plugin protocol
type: application
version: 0.1.0
appVersion: 0.1.0
