# snakemake --profile profiles/slurm
# Every rule states its memory, time and GPUs. Set `device: cuda` if the login node has no GPU.
executor: slurm
jobs: 100
latency-wait: 60
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
