# All cores unless you pass -j. gazecap holds its own lock, which cannot outlive a killed run.
cores: all
nolock: true
rerun-incomplete: true
scheduler: greedy
# Snakemake starts a timer of this length for every job, and with its default of a second they cost a quarter of a core.
max-jobs-per-timespan: 1000/2s
# A few plain lines in place of Snakemake's own output, which -p shows.
logger: gazecap
