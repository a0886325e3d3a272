"""The MATLAB files of Andersson et al.'s (2017) Lund data set."""

from collections.abc import Iterator

import numpy as np

from pipeline.gaze.eyes import mean_of_eyes
from pipeline.gaze.readers.gaze_input import GazeInput
from pipeline.gaze.recording import GazeTrial, bad_gaze
from pipeline.settings.gaze import Screen


def read(source: GazeInput) -> Iterator[GazeTrial]:
    """The labels in these files are human coders' and not the tracker's, so fixations are detected."""
    from scipy.io import loadmat

    source.account.format = "the Lund data set"
    try:
        data = loadmat(source.path, simplify_cells=True)["ETdata"]
        samples, rate = np.asarray(data["pos"], float), float(data["sampFreq"])
        geometry = {"width_cm": 100 * data["screenDim"][0], "distance_cm": 100 * data["viewDist"]}
        screen = Screen(width_px=int(data["screenRes"][0]), height_px=int(data["screenRes"][1]), **geometry)
        x, y = mean_of_eyes([(samples[:, 3], samples[:, 4])])
    except Exception as error:  # scipy raises whatever a damaged file trips
        raise bad_gaze(source.path, f"a MATLAB file, but without the Lund set's ETdata ({error})") from error
    # Some of the files have no clock, or state a rate other than their clock's.
    clock = samples[:, 0] - samples[0, 0]
    time = clock / 1e6 if (np.diff(clock) > 0).all() else np.arange(len(samples)) / rate
    yield GazeTrial("1", time, x, y, px_per_degree=screen.px_per_degree, resolution=screen.size)
