# What jobs run in under --use-conda. The versions are those of constraints.txt.
channels: [conda-forge]
dependencies:
  - python=3.12
  - h5py=3.16.0
  - jinja2=3.1.6
  - lightgbm=4.7.0
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=2.3.3
  - pooch=1.9.0
  - pycox=0.3.0
  - pytorch-cpu=2.13.0
  - safetensors=0.8.0
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - pip
  # conda-forge lacks these versions, or a build of them that goes with the rest.
  - pip:
      - charset-normalizer==3.5.3
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyreadstat==1.3.9
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - scikit-survival==0.28.0
