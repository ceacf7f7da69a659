usage:
  mandatory-flags:
    desc: >-
      The first keeps a change of environment or device from retraining networks.
      The survdescent package must be installed beside Snakemake (see docs/running.md).
    flags: --rerun-triggers mtime params
  software-stack-deployment:
    conda: true
    apptainer: true
    apptainer+conda: false
  report: true
