# Tools that only tests and linters run. Apart from the others, so that building needs none of it.
name: berth-checks
channels:
  - conda-forge
dependencies:
  # The pages
  - biome=2.4.10
  - firefox=157.0
  - geckodriver=0.37.1
  # What Firefox loads, and fonts for it
  - alsa-lib=1.2.16.1
  - dbus=1.16.2
  - fonts-conda-forge=1
  - gtk3=3.24.52
  # The image
  - bubblewrap=0.11.1
  - crane=0.21.6
  # The metrics
  - prometheus=2.34.0
  # The Python caller
  - grpcio-tools=1.78.1
  - mypy=1.20.0
  - python=3.12
  - ruff=0.16.9
  - types-protobuf=6.32.1.20260221
