"""Benchmarks of the backbone, and of training and decoding at the paper's size."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import torch

from benchmarks.plain_decoder import PlainDecoder
from benchmarks.timing import Inputs, Row, require_agreement, timed
from pipeline import tables
from pipeline.captioning.adam import Adam
from pipeline.captioning.batches import BLACK, Batch, Examples, by_length, on_device
from pipeline.captioning.beam import decode
from pipeline.captioning.inputs import region_source
from pipeline.captioning.model import Captioner, Shape
from pipeline.captioning.trainer import train_step
from pipeline.captioning.vocabulary import SPECIALS, Vocabulary
from pipeline.hardware.devices import available, has_bfloat16
from pipeline.settings.kinds import KINDS
from pipeline.settings.load import build, preset
from pipeline.vision.backbone import Encoder, load_resnet, normalised
from pipeline.vision.masked import masked_inputs
from pipeline.vision.store import BLACK_KEY

PAPER_WORDS, PAPER_FEATURES = 21_634, 2048
IMAGES, BATCHES, CAPTIONS, CAPTION_STEPS = 3, 4, 64, 9


def features(inputs: Inputs) -> list[Row]:
    """Every word of the first images' trials. The baseline encodes each; ours each distinct masked image."""
    device = torch.device(available(inputs.device))
    trials, word_maps = tables.read_table(inputs.trials), tables.read_table(inputs.word_maps)
    chosen = trials[trials.image.isin(tables.read_table(inputs.images, ["image"]).image[:IMAGES])]
    name_of = word_maps[word_maps.trial.isin(chosen.trial)].set_index(["trial", "position"])["map"].to_dict()
    keys = [
        name_of.get((t, n), BLACK_KEY)
        for t, words in zip(chosen.trial, chosen.words, strict=True)
        for n in range(len(words))
    ]
    loaders = dict(
        islice(
            ((k, load) for k, load in masked_inputs(inputs.images, inputs.maps) if k in set(keys)),
            len(set(keys)),
        )
    )
    encoder = Encoder(inputs.backbone.model_copy(update={"precision": "float32"}), device)

    def fast() -> dict[str, np.ndarray]:
        batches = tables.chunks(loaders.values(), encoder.batch_size)
        return dict(
            zip(loaders, chain(*(encoder.pool([load() for load in batch]) for batch in batches)), strict=True)
        )

    ours = timed(fast, 2)
    network = load_resnet(inputs.backbone).to(device)

    def one_by_one(names: list[str]) -> list[np.ndarray]:
        return [
            network(normalised(loaders[key]()[None], device).contiguous())[0].cpu().numpy() for key in names
        ]

    one_by_one(keys[:3])
    theirs = timed(lambda: one_by_one(keys))
    own, other = (
        torch.tensor(np.array([ours.result[key] for key in keys])),
        torch.tensor(np.array(theirs.result)),
    )
    closeness = torch.cosine_similarity(own, other).min().item()
    require_agreement("features", closeness > 0.9999)
    baseline, rate = "one image a word, batch of 1, eager float32", len(keys) / theirs.seconds
    note = f"{inputs.backbone.network} in {encoder.recipe['precision']}; least cosine {closeness:.6f}"
    overall = trials.words.map(len).sum() / (word_maps["map"].nunique() + 1)
    shared = f"{len(keys)} words on {len(loaders)} images; the whole corpus has {overall:.2f} words an image"
    return [
        Row(
            "features", baseline, len(keys) / ours.seconds, rate, "words/s", ours.peak_mb, f"{note}; {shared}"
        ),
        Row(
            "features_without_deduplication",
            baseline,
            len(loaders) / ours.seconds,
            rate,
            "images/s",
            ours.peak_mb,
            note,
        ),
    ]


def paper_sized(inputs: Inputs) -> tuple[Captioner, Examples]:
    """gaze-2seq with random weights, on the corpus's captions with random features, a map for every word."""
    trials, rng = tables.read_table(inputs.trials).query("split == 'train'"), np.random.default_rng(0)
    words = Vocabulary([*SPECIALS, *Counter(chain(*trials.words))][:PAPER_WORDS])
    images, distinct = trials.image.factorize()
    regions = rng.random((len(distinct), 36 * PAPER_FEATURES), np.float32).astype(np.float16)
    gaze = rng.random((20_000, PAPER_FEATURES), np.float32).astype(np.float16)
    rows = [[BLACK, *rng.integers(1, len(gaze), len(caption)).tolist()] for caption in trials.words]
    encoded = list(map(words.encode, trials.words))
    examples = Examples(list(trials.image), encoded, region_source(regions, images, False), gaze, rows, True)
    torch.manual_seed(0)
    shape = Shape(
        KINDS["gaze-2seq"], PAPER_WORDS, PAPER_FEATURES, PAPER_FEATURES, build(preset("paper"), "paper").model
    )
    return Captioner(shape).to(available(inputs.device)), examples


def _precision(device: torch.device) -> str:
    return "bfloat16" if device.type != "cpu" and has_bfloat16(device) else "float32"


def training(inputs: Inputs) -> list[Row]:
    """Batches of one of our epochs, evenly from short to long. The baseline deals their captions at random."""
    (model, examples), settings = paper_sized(inputs), build(preset("paper"), "paper").training
    rng, device = np.random.default_rng(0), model.embedding.weight.device
    lengths = np.array([len(caption) for caption in examples.encoded])
    epoch = list(tables.chunks(by_length(np.arange(len(examples)), lengths, rng), settings.batch_size))
    measured = np.concatenate([epoch[int((n + 0.5) * len(epoch) / BATCHES)] for n in range(BATCHES)])
    warm_up = np.array(epoch[len(epoch) // 2])

    def batches(order: np.ndarray) -> Iterator[Batch]:
        groups = (
            np.array(sorted(g, key=lambda row: -lengths[row]))
            for g in tables.chunks(order, settings.batch_size)
        )
        return on_device((examples.batch(group, rng) for group in groups), device)

    optimizer = Adam(model.parameters(), settings.learning_rate)
    train_step(model, optimizer, next(batches(warm_up)), settings)
    ours = timed(lambda: [train_step(model, optimizer, b, settings).item() for b in batches(measured)])

    reference = PlainDecoder(model).to(device)
    with torch.no_grad():
        batch = next(batches(warm_up[:8]))
        require_agreement("train_step", torch.allclose(model(batch), reference(batch), atol=1e-3))
    plain_optimizer = torch.optim.Adam(reference.parameters(), settings.learning_rate)

    def plain_step(batch: Batch) -> float:
        plain_optimizer.zero_grad()
        loss = reference(batch, settings.attention_dropout).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(reference.parameters(), settings.clip_norm)
        plain_optimizer.step()
        return loss.item()

    plain_step(batch)
    theirs = timed(lambda: list(map(plain_step, batches(rng.permutation(measured)))))
    note = f"gaze-2seq at paper size, batch {settings.batch_size}, {_precision(device)}"
    note += f"; {len(measured)} captions with random features"
    rates = len(ours.result) / ours.seconds, len(theirs.result) / theirs.seconds
    return [
        Row("train_step", "a loop that does everything in every step", *rates, "steps/s", ours.peak_mb, note)
    ]


def beam(inputs: Inputs) -> list[Row]:
    """Random weights never end a sentence, so both sides stop at the length of the paper's captions."""
    model, examples = paper_sized(inputs)
    device = model.embedding.weight.device
    decoding = build(preset("paper") | {"decoding.max_steps": CAPTION_STEPS}, "paper").decoding
    few = replace(
        examples, **{name: getattr(examples, name)[:CAPTIONS] for name in ("images", "encoded", "gaze_rows")}
    )
    ours = timed(lambda: decode(model, few, decoding), 2)
    reference = PlainDecoder(model).to(device)
    (batch,) = on_device([few.batch(np.arange(len(few)), np.random.default_rng(0), CAPTION_STEPS)], device)
    theirs = timed(
        lambda: [reference.beam_search(batch, row, decoding.beam, CAPTION_STEPS) for row in range(len(few))]
    )
    same, precision = sum(a == b for a, b in zip(ours.result, theirs.result, strict=True)), _precision(device)
    # Random weights leave near ties, which bfloat16 breaks otherwise.
    require_agreement("beam", same >= 0.9 * len(few) or (precision != "float32" and same))
    note = f"gaze-2seq at paper size, {CAPTION_STEPS} steps, {precision}; {same} of {len(few)} captions identical"
    rates = len(few) / ours.seconds, len(few) / theirs.seconds
    return [Row("beam", "beam 5, one caption at a time", *rates, "captions/s", ours.peak_mb, note)]
