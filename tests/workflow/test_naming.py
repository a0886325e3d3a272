"""docs/naming.md, followed on its GENERATED experiment."""

import pandas as pd
import pytest

from tests.audit.browsing import served
from tests.documents import blocks, settings_in
from tests.helpers import ROOT, configure, needs_r, sh

pytestmark = [pytest.mark.slow, needs_r]


def follow(folder, section, block=0):
    return sh(folder, "bash", "-ec", blocks("naming.md", "sh", section)[block], env={"CLONE": str(ROOT)})


def test_from_recordings_without_transcripts_to_accuracy_and_latency(tmp_path):
    follow(tmp_path, "1.")
    folder = tmp_path / "spoken"
    assert (folder / "samples.csv").read_text().startswith(blocks("naming.md", "csv", "1.")[0])
    configure(folder, settings_in("naming.md", "2."))
    follow(folder, "3.")
    planted = pd.read_csv(folder / "planted.csv").set_index("trial")
    heard = pd.read_csv(folder / "reports/responses.csv").set_index("trial").reindex(planted.index)
    passed = heard[heard.to_check == 0]
    print(f"{len(passed)} of {len(heard)} need no check")
    assert len(passed) > 0.55 * len(heard) and passed.response.equals(planted.response[passed.index])

    assert blocks("naming.md", "sh", "4.")[0] == "gazecap audit --listen\n"
    with served(folder, "--listen") as address:
        assert address.endswith("/listen.html")
    follow(folder, "4.", block=1)
    follow(folder, "5.")
    scored = pd.read_csv(folder / "reports/responses.csv").set_index("trial").reindex(planted.index)
    assert scored.response.equals(planted.response) and not scored.to_check.any()
    errors_s = (scored.onset_s - planted.planted_onset_s)[planted.response == "correct"].abs()
    print(errors_s.describe(), (folder / "reports/results.txt").read_text())
    assert errors_s.median() < 0.01 and errors_s.max() < 0.1

    effects = pd.read_csv(folder / "reports/effects.csv").set_index("measure")
    assert (effects.p[["accuracy", "speech_latency", "gaze_duration_target"]] < 0.05).all()
    assert effects.low["speech_latency"] < 0.15 < effects.high["speech_latency"]
    manual = (ROOT / "docs/naming.md").read_text()
    assert f"{effects.estimate['speech_latency']:.2f} s" in manual
    assert f"{effects.first_mean['accuracy']:.0%}" in manual

    sh(folder, "gazecap", "bundle", tmp_path / "bundle")  # which compares all its numbers with the project's
    assert (tmp_path / "bundle/reports/response_counts.csv").exists()
