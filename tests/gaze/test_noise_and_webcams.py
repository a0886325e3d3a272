"""GENERATED gaze that is noisier in one place, and webcams that are stuck or crawl."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat

from pipeline.gaze.detection import detect
from pipeline.gaze.recording import FIXATION, GazeTrial
from pipeline.settings.gaze import Detection
from tests.gaze.studies import X, read, study, write
from tests.gaze.test_formats import kappa

PX_PER_DEGREE = 40


def two_places(rate, noise_deg, seconds_each):
    """The eyes go to and fro between a calm place and a noisy one, where they are for 40% of the time."""
    time = np.arange(0, 10, 1 / rate)
    is_noisy = time / seconds_each % 2.5 >= 1.5
    spread = np.where(is_noisy, noise_deg, 0.03) * PX_PER_DEGREE
    x, y = np.random.default_rng(0).normal(0, spread, (2, len(time)))
    labels, flagged = detect(GazeTrial("1", time, x + 500 * is_noisy, y), PX_PER_DEGREE, Detection())
    return is_noisy[labels == FIXATION].mean(), flagged


@pytest.mark.parametrize("seconds_each", [2, 0.4])
@pytest.mark.parametrize("noise_deg", [0.15, 0.35, 0.6])
@pytest.mark.parametrize("rate", [60, 120, 300, 1000])
def test_a_noisier_place_keeps_its_share_of_the_fixations(rate, noise_deg, seconds_each):
    share, _ = two_places(rate, noise_deg, seconds_each)
    # Smoothing blurs the jumps, which costs a short stay more than a long one.
    assert share == pytest.approx(0.4, abs=0.02 if seconds_each == 2 else 0.06)


@pytest.mark.parametrize("rate", [30, 60, 120, 300, 1000])
def test_a_place_that_is_too_noisy_for_that_is_flagged(rate):
    share, flagged = two_places(rate, 2, 2)
    assert flagged or share == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("rate", [None, 120, 60, 30])
def test_held_out_recordings_with_noise_on_one_side(samples, rate):
    rng, ours, theirs, sides = np.random.default_rng(0), [], [], []
    for path in sorted(samples.glob("gaze/lund2013/*_MN.mat"))[1::2]:
        (full,) = read(path)
        kept = np.arange(len(full.time))
        if rate:
            kept = np.searchsorted(full.time, np.arange(0, full.time[-1], 1 / rate))
        sides.append(full.x[kept] > np.nanquantile(full.x, 0.65))
        noise = rng.normal(0, 0.35 * full.px_per_degree, (2, len(kept))) * sides[-1]
        trial = replace(full, time=full.time[kept], x=full.x[kept] + noise[0], y=full.y[kept] + noise[1])
        ours.append(detect(trial, full.px_per_degree, Detection())[0] == FIXATION)
        theirs.append(loadmat(path, simplify_cells=True)["ETdata"]["pos"][kept, 5] == 1)
    ours, theirs, side = map(np.concatenate, (ours, theirs, sides))
    print(
        f"At {rate} Hz: κ {kappa(ours, theirs):.2f}, share {side[ours].mean():.2f} for {side[theirs].mean():.2f}"
    )
    assert kappa(ours, theirs) > 0.6
    assert side[ours].mean() == pytest.approx(side[theirs].mean(), abs=0.04)


def webcam(name, step_ms=40, frozen_from_ms=5000):
    rng, rows = np.random.default_rng(0), []
    for at in range(0, 5000, step_ms):
        if at <= frozen_from_ms:
            x, y = rng.normal((X["ball"], 525), 30).round()
        rows.append(f"{at},{x},{y}")
    write(f"{name}.csv", "time_ms,x,y", rows)
    return f"{name},a,{name}.csv"


def test_stuck_and_crawling_webcams_are_flagged_and_left_out():
    rows = [webcam("good"), webcam("stuck", 40, 0), webcam("freezes", 40, 2000), webcam("crawls", 1700)]
    rows += [webcam("slowish", 125), webcam("hiccup", 40, 4700), webcam("stuck2", 40, 40)]
    found = study("participant,image,gaze", rows, analysis__source="samples")
    assert found.trials.left_out[found.trials.left_out != ""].to_dict() == {
        "crawls_a": "the flag slow_sampling is not checked",
        "freezes_a": "the flag stuck_gaze is not checked",
        "stuck2_a": "the flag stuck_gaze is not checked",
        "stuck_a": "the flag stuck_gaze is not checked",
    }
    assert sum("webcam is stuck" in note or "under 5 samples" in note for note in found.notes) == 2
    rates = found.trials.sampling_rate_hz
    assert list(rates[["good_a", "slowish_a", "crawls_a"]]) == pytest.approx([25, 8, 1 / 1.7])


def test_a_limit_names_the_sampling_rate():
    rows = [webcam("good"), webcam("slowish", 125), webcam("fast", 4)]
    limits = {"sampling_rate_hz": {"min": 10, "max": 200}}
    found = study("participant,image,gaze", rows, analysis__source="samples", analysis__limits=limits)
    assert list(found.trials.left_out) == ["sampling_rate_hz is over 200", "", "sampling_rate_hz is under 10"]
    assert not found.problems
