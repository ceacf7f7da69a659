# A workstation: up to 8 training jobs on each GPU, and the other jobs on all cores.
__use_yte__: true
__definitions__:
  # Not under `config:`, which any --config on the command line would discard without a word.
  - import os; os.environ.setdefault("SURVDESCENT_DEVICE", "cuda")

cores: all
