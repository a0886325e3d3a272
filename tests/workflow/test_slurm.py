import os
import re
import shutil
import socket
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

from pipeline.public.hub import REVISIONS
from pipeline.settings.learning import Backbone, Prior, Regions
from pipeline.vision.backbone import weights_name
from tests.helpers import ROOT, TABLE2, sh, snakemake


def test_every_job_states_its_resources(unbuilt, study):
    jobs = [
        line
        for line in snakemake(study, "-n", "reports", "sweep").splitlines()
        if "resources:" in line and "cpu=" in line
    ]
    assert len(jobs) > 20 and all("mem_mb=" in job and "runtime=" in job and "gpu=" in job for job in jobs)


def test_a_cluster_s_jobs_ask_for_a_stated_number_of_cores(study):
    """On a login node with one core."""

    def asked(*flags):
        command = ["taskset", "-c", "0", "snakemake", "-n", "--profile", "profiles/slurm", TABLE2, *flags]
        return set(re.findall(r"threads: (\d+)", sh(study, *command)))

    assert (asked(), asked("--cores", "4")) == ({"8"}, {"4"})


@pytest.mark.slow
def test_fetched_weights_load_offline_without_a_request(tmp_path):
    """From a cache that holds only what `hf download` puts there, with a hub of our own that counts its callers."""
    hub = socket.create_server(("127.0.0.1", 0))
    hub.setblocking(False)
    for name in (Regions().detector, Prior().model, weights_name(Backbone())):
        wanted = ["*.json", "*.model", "model.safetensors"]
        fetched = Path(snapshot_download(name, revision=REVISIONS[name], allow_patterns=wanted))
        shutil.copytree(fetched, tmp_path / fetched.relative_to(fetched.parents[2]), copy_function=link)
    script = """
import torch
from PIL import Image
from pipeline.settings.project import Settings
from pipeline.vision import backbone, detector, siglip
settings, cpu, picture = Settings(), torch.device("cpu"), Image.new("RGB", (64, 64))
finder, prior = detector.Detector(settings.regions.detector, cpu), siglip.Siglip(settings.prior.model, cpu)
print(finder.detect([finder.prepare(picture)]).shape, prior.patches([prior.prepare(picture)]).shape)
print(prior.words(["kat"]).shape, backbone.Encoder(settings.backbone, cpu).pool([backbone.resized(picture)]).shape)
"""
    offline = {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path),
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
    }
    assert "(1, 768) (1, 2048)" in sh(tmp_path, "python", "-c", script, env=offline)
    with hub, pytest.raises(BlockingIOError):
        hub.accept()


def link(source, target):
    Path(target).symlink_to(Path(source).resolve())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("slurmctld") or os.geteuid(), reason="needs root, slurm-wlm and munge")
def test_a_real_slurm_gives_the_local_table(study, built):
    polling = ["--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=2"]
    command = ["timeout", "900", "snakemake", TABLE2, "--profile", "profiles/slurm", "--cores", "1", *polling]
    assert "SLURM jobid" in sh(study, ROOT / "tests/workflow/with-slurm", *command)
    assert (study / TABLE2).read_bytes() == (built / TABLE2).read_bytes()
