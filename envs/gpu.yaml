# What training runs in under --use-conda with `device: cuda`. The versions are those of constraints.txt.
channels: [conda-forge]
dependencies:
  - python=3.11
  - numpy=2.4.6
  - pip
  # This build brings its CUDA libraries, and installs on a login node that has no GPU.
  - pip:
      - torch==2.13.0
