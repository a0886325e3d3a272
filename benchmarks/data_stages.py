"""Benchmarks of the stages that need no network."""

import tempfile
import warnings
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import map_coordinates

from benchmarks import plain
from benchmarks.timing import Inputs, Row, require_agreement, timed
from pipeline import tables
from pipeline.demo.tracker import smi_export
from pipeline.gaze.formats import read_gaze
from pipeline.gaze.recording import GazeTrial
from pipeline.gaze.saliency import Canvas, from_cells, scaled, to_cells
from pipeline.metrics.ngrams import Comparison, bleu
from pipeline.metrics.ssd import all_pairs
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.gaze import Detection, Screen

SCREEN, AREA, SIGMA = (1680, 1050), (206, 50, 1267, 950), 44


def gaze_read(_: Inputs) -> list[Row]:
    rng, starts = np.random.default_rng(0), np.arange(35) * 0.3
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.txt") for number in range(40)]
        for path in paths:
            fixations = np.column_stack([starts, starts + 0.26, rng.uniform(200, 1000, (len(starts), 2))])
            path.write_text(smi_export(fixations, "1.jpg", rng))

        def read_all() -> list[GazeTrial]:
            return [read_gaze(path, Screen(), Detection())[0] for path in paths]

        ours = timed(read_all)
        from pymovements.gaze import from_begaze

        def read_all_with_peer() -> list[Any]:
            return [from_begaze(path) for path in paths]

        # In turns, since a shared machine's speed drifts from one minute to the next.
        with warnings.catch_warnings(action="ignore"):
            theirs = timed(read_all_with_peer)
            rounds = [(timed(read_all, 3).seconds, timed(read_all_with_peer).seconds) for _ in range(7)]
    for own, other in zip(ours.result, theirs.result, strict=True):
        pixels = np.array(other.samples["pixel"].to_list())[:, :2].T
        require_agreement("gaze_read", np.allclose(pixels, [own.x, own.y], atol=0.06))  # it rounds to 0.1
    samples = sum(len(trial.time) for trial in ours.result)
    own_s, other_s = np.median(rounds, axis=0).tolist()
    rates = samples / own_s, samples / other_s
    return [
        Row(
            "gaze_read",
            "pymovements.gaze.from_begaze",
            *rates,
            "samples/s",
            ours.peak_mb,
            "40 generated DIDEC files",
        )
    ]


def saliency(_: Inputs) -> list[Row]:
    rng = np.random.default_rng(0)
    words = [
        np.column_stack([rng.integers(0, AREA[2:], (n, 2)) + 0.5, rng.uniform(0.1, 0.6, n)])
        for n in (1, 2, 3, 4, 5)
    ]
    canvas, count = Canvas(*AREA[2:], SIGMA), sum(map(len, words))
    ours = timed(lambda: [to_cells(scaled(canvas.points(*fixations.T))) for fixations in words], 20)
    theirs = timed(lambda: [plain.saliency_map(fixations, SIGMA, SCREEN, AREA) for fixations in words])
    centres = np.meshgrid(canvas.ys - 0.5, canvas.xs - 0.5, indexing="ij")
    for cells, exact in zip(ours.result, theirs.result, strict=True):
        require_agreement(
            "saliency",
            np.abs(from_cells(cells) / 255 - map_coordinates(exact, centres, order=1)).max() < 0.01,
        )
    note = "generated fixations; ours makes the stored 224×224 raster"
    return [
        Row(
            "saliency",
            "scipy.ndimage.gaussian_filter",
            count / ours.seconds,
            count / theirs.seconds,
            "fixations/s",
            ours.peak_mb,
            note,
        )
    ]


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

    ours, theirs = timed(fast, 3), timed(peer, 3)
    require_agreement("ngram_metrics", np.allclose(ours.result, theirs.result, rtol=0, atol=1e-6))
    rates = len(texts) / ours.seconds, len(texts) / theirs.seconds
    return [
        Row("ngram_metrics", "pycocoevalcap", *rates, "captions/s", ours.peak_mb, "the test split, from text")
    ]


def ssd(inputs: Inputs) -> list[Row]:
    vectors = WordVectors.load(inputs.vectors)
    groups = [list(map(list, words)) for _, words in tables.read_table(inputs.trials).groupby("image").words]
    ours = timed(lambda: [all_pairs(group, vectors) for group in groups], 3)
    theirs = timed(lambda: [plain.ssd(a, b, vectors) for group in groups for a, b in combinations(group, 2)])
    values = np.concatenate([matrix[np.triu_indices(len(matrix), 1)] for matrix in ours.result])
    require_agreement("ssd", np.allclose(values, theirs.result, rtol=0, atol=1e-6))
    rates = len(values) / ours.seconds, len(values) / theirs.seconds
    return [
        Row(
            "ssd",
            "word-by-word loops",
            *rates,
            "pairs/s",
            ours.peak_mb,
            f"all {len(values)} pairs within an image",
        )
    ]
