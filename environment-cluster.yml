# Go and the tools of a test cluster. Apart from environment.yml, so that work on the engine needs
# none of it, and a change here does not rebuild the C++.
name: berth-cluster
channels:
  - conda-forge
dependencies:
  # Build
  - go-nocgo=1.26.3
  - golangci-lint=2.12.2
  # Clients
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2.0
  # The oldest supported control plane. The newest, and etcd, are built from go.mod.
  - kubernetes-server=1.34.3
