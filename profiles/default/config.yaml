# Paths and params already carry hashes of the settings, data and code. The other triggers would
# retrain everything when, say, --use-conda is switched on.
rerun-triggers: [mtime, params]
# Every output appears by rename, so one that exists is complete, even if Snakemake was killed meanwhile.
ignore-incomplete: true
rerun-incomplete: true  # for commands such as --report, which do not take the option above
scheduler: greedy
# An input that is newer but unchanged, as after `cp -r`, reruns nothing. The default limit is 1 MB.
max-checksum-file-size: 200MB
