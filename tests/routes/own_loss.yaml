# Goes over tiny.yaml: the same loss from a file, and from a module that only Snakemake's own Python can import.
run: [tiny, own]
studies:
  own:
    datasets: [small]
    models: ["../my_losses.py:Exponential", "lab_losses:Exponential"]
    widths: [2]
    seeds: 2
    epochs: 20
    baselines: []
    figures: []
    tables: []
