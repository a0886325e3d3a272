# gazecap's own records decide what is stale, and it holds its own lock, which cannot outlive a killed run.
rerun-triggers: mtime
ignore-incomplete: true
rerun-incomplete: true
max-checksum-file-size: 0
nolock: true
scheduler: greedy
