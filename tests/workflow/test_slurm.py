import os
import shutil

import pytest

from tests.helpers import ROOT, TABLE2, sh, snakemake


def test_every_job_states_its_resources(unbuilt, study):
    jobs = [
        line
        for line in snakemake(study, "-n", "reports", "sweep").splitlines()
        if "resources:" in line and "cpu=" in line
    ]
    assert len(jobs) > 20 and all("mem_mb=" in job and "runtime=" in job and "gpu=" in job for job in jobs)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("slurmctld") or os.geteuid(), reason="needs root, slurm-wlm and munge")
def test_a_real_slurm_gives_the_local_table(study, built):
    polling = ["--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=2"]
    command = ["timeout", "900", "snakemake", TABLE2, "--profile", "profiles/slurm", *polling]
    assert "SLURM jobid" in sh(study, ROOT / "tests/workflow/with-slurm", *command)
    assert (study / TABLE2).read_bytes() == (built / TABLE2).read_bytes()
