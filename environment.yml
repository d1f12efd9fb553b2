name: berth
channels:
  - conda-forge
dependencies:
  # Build
  - bazel=7.7.1
  - binutils_impl_linux-64=2.46.1
  - gxx_impl_linux-64=14.4.0
  - openjdk=25.0.2
  - sysroot_linux-64=2.34
  # Libraries
  - benchmark=1.9.5
  - cli11=2.7.2
  - cpp-httplib=0.43.2
  - glog=0.7.1
  - gtest=1.17.0
  - libabseil=20260107.1
  - libboost-headers=1.91.0
  - libgrpc=1.78.1
  - libprotobuf=6.33.5
  - prometheus-cpp=1.3.0
  - re2=2025.11.05
  - simdjson=4.6.11
  - yaml=0.2.5
  # Tools
  - buf=1.66.0
  - buildifier=8.5.1
  - clang-22=22.1.0 # For the builtin headers that clang-tidy needs.
  - clang-tools=22.1.0
  - grpcurl=1.9.3
  - shellcheck=0.11.0
