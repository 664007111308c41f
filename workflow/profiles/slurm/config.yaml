# Snakemake submits each job to SLURM: snakemake --profile workflow/profiles/slurm
# The rules estimate their own threads, memory and time, and raise memory and time on a retry.
executor: slurm
jobs: 100 # in the queue at once
cores: 16 # the most that one job asks for: no more than a node has
local-cores: 1
retries: 2
keep-going: true
rerun-incomplete: true
latency-wait: 60 # seconds for a shared disk to show a job's files
