"""What Snakemake needs to plan and run the jobs."""
