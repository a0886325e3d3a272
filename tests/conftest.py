"""Fixtures for the real data, which is not part of the repository."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent
REAL = Path(os.environ.get("GAZECAP_TEST_DATA", ROOT.parent / "shared")).resolve()

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def real_folder(name):
    if not (REAL / name).is_dir():
        pytest.skip(f"needs real data in {REAL / name}; set GAZECAP_TEST_DATA")
    return REAL / name


@pytest.fixture(scope="session")
def mirror():
    return real_folder("data")


@pytest.fixture(scope="session")
def samples():
    return real_folder("samples")


@pytest.fixture(scope="session")
def didec_data(mirror):
    return mirror / "didec-seq-gen/data_processing/data"
