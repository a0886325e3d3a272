"""Benchmarks of the stages that need no network."""

import tempfile
import warnings
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import map_coordinates

from benchmarks import plain
from benchmarks.timing import ROUNDS, Inputs, Row, repeated, require_agreement
from pipeline import tables
from pipeline.demo.tracker import smi_export
from pipeline.gaze.formats import read_gaze
from pipeline.gaze.recording import GazeTrial
from pipeline.gaze.saliency import Canvas, from_cells, scaled, to_cells
from pipeline.hardware.machine import peak_memory_mb
from pipeline.metrics.ngrams import Comparison, bleu
from pipeline.metrics.ssd import all_pairs
from pipeline.metrics.vectors import WordVectors
from pipeline.selftest.turns import Work, in_turns
from pipeline.settings.gaze import Detection, Screen

SCREEN, AREA, SIGMA = (1680, 1050), (206, 50, 1267, 950), 44
SLOW_ROUNDS = 3
PLAIN_SSD_IMAGES = 30


def gaze_read(_: Inputs) -> list[Row]:
    rng, starts = np.random.default_rng(0), np.arange(35) * 0.3
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.txt") for number in range(40)]
        for path in paths:
            fixations = np.column_stack([starts, starts + 0.26, rng.uniform(200, 1000, (len(starts), 2))])
            path.write_text(smi_export(fixations, "1.jpg", rng))

        def read_all() -> list[GazeTrial]:
            return [read_gaze(path, Screen(), Detection())[0] for path in paths]

        found = read_all()
        peak_mb = peak_memory_mb()
        from pymovements.gaze import from_begaze

        def read_all_with_peer() -> list[Any]:
            return [from_begaze(path) for path in paths]

        samples = sum(len(trial.time) for trial in found)
        with warnings.catch_warnings(action="ignore"):
            expected = read_all_with_peer()
            rates = in_turns(repeated(read_all, samples, 10), Work(read_all_with_peer, samples), ROUNDS)
    for own, other in zip(found, expected, strict=True):
        pixels = np.array(other.samples["pixel"].to_list())[:, :2].T
        require_agreement("gaze_read", np.allclose(pixels, [own.x, own.y], atol=0.06))  # it rounds to 0.1
    note = f"{len(paths)} generated DIDEC files"
    return [Row("gaze_read", "pymovements.gaze.from_begaze", rates, "samples/s", peak_mb, note)]


def saliency(_: Inputs) -> list[Row]:
    rng = np.random.default_rng(0)
    words = [
        np.column_stack([rng.integers(0, AREA[2:], (n, 2)) + 0.5, rng.uniform(0.1, 0.6, n)])
        for n in (1, 2, 3, 4, 5)
    ]
    canvas, count = Canvas(*AREA[2:], SIGMA), sum(map(len, words))

    def ours() -> list[bytes]:
        return [to_cells(scaled(canvas.points(*fixations.T))) for fixations in words]

    def theirs() -> list[np.ndarray]:
        return [plain.saliency_map(fixations, SIGMA, SCREEN, AREA) for fixations in words]

    found = ours()
    peak_mb = peak_memory_mb()
    centres = np.meshgrid(canvas.ys - 0.5, canvas.xs - 0.5, indexing="ij")
    for cells, exact in zip(found, theirs(), strict=True):
        differences = from_cells(cells) / 255 - map_coordinates(exact, centres, order=1)
        require_agreement("saliency", np.abs(differences).max() < 0.01)
    rates = in_turns(repeated(ours, count, 500), Work(theirs, count), SLOW_ROUNDS)
    note = "generated fixations; ours makes the stored 224×224 raster"
    return [Row("saliency", "scipy.ndimage.gaussian_filter", rates, "fixations/s", peak_mb, note)]


def ngram_metrics(inputs: Inputs) -> list[Row]:
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    test = tables.read_table(inputs.trials).query("split == 'test'")
    texts, images = [" ".join(words) for words in test.words], list(test.image)
    references = {
        image: [t for t, i in zip(texts, images, strict=True) if i == image] for image in set(images)
    }
    hypotheses = texts[1:] + texts[:1]

    def fast() -> list[float]:
        split = {image: [text.split() for text in group] for image, group in references.items()}
        compared = Comparison([text.split() for text in hypotheses], images, split)
        return [
            float(bleu(compared.bleu_counts().sum(axis=0))),
            compared.rouge_l().mean(),
            compared.cider().mean(),
        ]

    def peer() -> list[float]:
        pair = dict(enumerate(map(references.get, images))), {n: [text] for n, text in enumerate(hypotheses)}
        return [
            Bleu(4).compute_score(*pair, verbose=0)[0][3],
            Rouge().compute_score(*pair)[0],
            Cider().compute_score(*pair)[0],
        ]

    found = fast()
    peak_mb = peak_memory_mb()
    require_agreement("ngram_metrics", np.allclose(found, peer(), rtol=0, atol=1e-6))
    rates = in_turns(repeated(fast, len(texts), 20), Work(peer, len(texts)), ROUNDS)
    return [Row("ngram_metrics", "pycocoevalcap", rates, "captions/s", peak_mb, "the test split, from text")]


def ssd(inputs: Inputs) -> list[Row]:
    vectors = WordVectors.load(inputs.vectors)
    groups = [list(map(list, words)) for _, words in tables.read_table(inputs.trials).groupby("image").words]

    def ours() -> list[np.ndarray]:
        return [all_pairs(group, vectors) for group in groups]

    def theirs(images: int) -> list[float]:
        distances = []
        for group in groups[:images]:
            distances += [plain.ssd(one, other, vectors) for one, other in combinations(group, 2)]
        return distances

    found = np.concatenate([matrix[np.triu_indices(len(matrix), 1)] for matrix in ours()])
    peak_mb = peak_memory_mb()
    require_agreement("ssd", np.allclose(found, theirs(len(groups)), rtol=0, atol=1e-6))
    timed_pairs = len(theirs(PLAIN_SSD_IMAGES))
    plain_work = Work(partial(theirs, PLAIN_SSD_IMAGES), timed_pairs)
    rates = in_turns(repeated(ours, len(found), 3), plain_work, ROUNDS)
    note = f"all {len(found)} pairs within an image, of which the loops are timed on the first {timed_pairs}"
    return [Row("ssd", "word-by-word loops", rates, "pairs/s", peak_mb, note)]
