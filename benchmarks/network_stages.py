"""Benchmarks of the backbone, and of training and decoding at the paper's size."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from benchmarks.timing import ROUNDS, Inputs, Row, require_agreement
from pipeline import tables
from pipeline.captioning.adam import Adam
from pipeline.captioning.batches import BLACK, Batch, Examples, by_length, in_groups, on_device
from pipeline.captioning.beam import decode
from pipeline.captioning.inputs import region_source
from pipeline.captioning.trainer import train_step
from pipeline.captioning.vocabulary import SPECIALS, Vocabulary
from pipeline.gaze.saliency import SIZE
from pipeline.hardware.devices import available
from pipeline.hardware.machine import peak_memory_mb
from pipeline.selftest.checks import CPU, in_batches, one_by_one, plain_step
from pipeline.selftest.generated import PAPER, captioner
from pipeline.selftest.plain_decoder import PlainDecoder
from pipeline.selftest.turns import Work, in_turns
from pipeline.vision.backbone import Encoder, load_resnet, normalised
from pipeline.vision.detections import REGION_COUNT
from pipeline.vision.masked import Loader, masked_inputs
from pipeline.vision.store import BLACK_KEY

MASKED_IMAGES = 256  # a shard of the cache
PLAIN_IMAGES = 64  # the plain loop takes as long for one word as for another
PEER_BATCH = 4  # its fastest, of 1, 4, 8 and 16
LEAST_COSINE = 0.9999
BATCHES = 3
TRAINING_ROUNDS = 3
CAPTIONS = 64
PLAIN_CAPTIONS = 16
CAPTION_STEPS = 9
GAZE_MAPS = 20_000


def _first_masked_images(inputs: Inputs) -> list[Loader]:
    """Distinct ones."""
    loaders = {}
    for key, load in masked_inputs(inputs.images, inputs.maps):
        if key != BLACK_KEY:
            loaders[key] = load
        if len(loaders) == MASKED_IMAGES:
            break
    return list(loaders.values())


def _onnx_runtime(network: torch.nn.Module) -> Callable[[list[np.ndarray]], np.ndarray]:
    """The peer, with one thread for each batch. That is faster for it too than sharing a batch among the cores."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it reports its use to its maker
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "resnet.onnx")
        example = torch.zeros(PEER_BATCH, 3, SIZE, SIZE)
        any_batch = ({0: torch.export.Dim("batch")},)
        torch.onnx.export(
            network, (example,), path, input_names=["x"], dynamic_shapes=any_batch, verbose=False
        )
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def encode(images: list[np.ndarray]) -> np.ndarray:
        batch = normalised(np.stack(images), CPU).contiguous()
        (features,) = session.run(None, {"x": batch.numpy()})
        return features

    return encode


def _require_same_features(stage: str, ours: np.ndarray, theirs: np.ndarray) -> None:
    cosines = torch.cosine_similarity(torch.from_numpy(ours), torch.from_numpy(theirs))
    require_agreement(stage, cosines.min() > LEAST_COSINE)


def features(inputs: Inputs) -> list[Row]:
    """The plain loop encodes a masked image for each word, and ours each distinct one."""
    device = torch.device(available(inputs.device))
    loaders = _first_masked_images(inputs)
    encoder = Encoder(inputs.backbone.model_copy(update={"precision": "float32"}), device)
    encode_all = partial(in_batches, encoder.pool, loaders, encoder.batch_size, device)
    ours = Work(encode_all, len(loaders))
    found = encode_all()
    peak_mb = peak_memory_mb()

    network = load_resnet(inputs.backbone).to(device)
    few = loaders[:PLAIN_IMAGES]
    _require_same_features("features", found, one_by_one(network, loaders, device))
    by_image = in_turns(ours, Work(partial(one_by_one, network, few, device), len(few)), ROUNDS)

    word_count = tables.read_table(inputs.trials).words.map(len).sum()
    words_an_image = word_count / (tables.read_table(inputs.word_maps)["map"].nunique() + 1)
    by_word = by_image._replace(ours=[rate * words_an_image for rate in by_image.ours])

    peer = partial(in_batches, _onnx_runtime(network.cpu()), loaders, PEER_BATCH, CPU)
    _require_same_features("features_against_peer", found, peer())
    beside_peer = in_turns(ours, Work(peer, len(loaders)), ROUNDS)

    plain = "one image a word, batch of 1, eager float32"
    note = f"{inputs.backbone.network} in float32, on {len(loaders)} masked images"
    shared = f"the next row's rounds, at the corpus's {words_an_image:.2f} words to a masked image"
    return [
        Row("features", plain, by_word, "words/s", peak_mb, shared),
        Row("features_without_deduplication", plain, by_image, "images/s", peak_mb, note),
        Row("features_against_peer", "ONNX Runtime on the CPU", beside_peer, "images/s", peak_mb, note),
    ]


def _paper_sized_examples(inputs: Inputs) -> Examples:
    """The corpus's training captions, with random features and a map for every word."""
    trials = tables.read_table(inputs.trials).query("split == 'train'")
    rng = np.random.default_rng(0)
    words = Vocabulary([*SPECIALS, *Counter(chain(*trials.words))][: PAPER.words])
    image_of_trial, images = trials.image.factorize()
    regions = rng.random((len(images), REGION_COUNT * PAPER.features), np.float32).astype(np.float16)
    gaze = rng.random((GAZE_MAPS, PAPER.features), np.float32).astype(np.float16)
    gaze_rows = [[BLACK, *rng.integers(1, len(gaze), len(caption)).tolist()] for caption in trials.words]
    encoded = [words.encode(caption) for caption in trials.words]
    source = region_source(regions, image_of_trial, symbolic_only=False)
    return Examples(list(trials.image), encoded, source, gaze, gaze_rows, sequential=True)


def training(inputs: Inputs) -> list[Row]:
    """Batches of one of our epochs, evenly from short to long. The baseline deals their captions at random."""
    device = torch.device(available(inputs.device))
    model = captioner(PAPER, "float32").to(device)
    examples = _paper_sized_examples(inputs)
    settings = PAPER.settings().training
    rng = np.random.default_rng(0)
    lengths = np.array([len(caption) for caption in examples.encoded])
    epoch = in_groups(by_length(np.arange(len(examples)), lengths, rng), settings.batch_size)
    measured = np.concatenate([epoch[int((part + 0.5) * len(epoch) / BATCHES)] for part in range(BATCHES)])

    def batches(order: np.ndarray) -> Iterator[Batch]:
        groups = in_groups(order, settings.batch_size)
        longest_first = [rows[np.argsort(-lengths[rows], kind="stable")] for rows in groups]
        return on_device((examples.batch(rows, rng) for rows in longest_first), device)

    optimizer = Adam(model.parameters(), settings.learning_rate)

    def ours() -> None:
        for batch in batches(measured):
            train_step(model, optimizer, batch, settings).item()

    ours()
    peak_mb = peak_memory_mb()

    plain = PlainDecoder(model).to(device)
    plain_optimizer = torch.optim.Adam(plain.parameters(), settings.learning_rate)
    small_batch = next(batches(measured[:8]))
    with torch.no_grad():
        require_agreement("train_step", torch.allclose(model(small_batch), plain(small_batch), atol=1e-3))
    plain_step(plain, plain_optimizer, small_batch, settings)

    def theirs() -> None:
        for batch in batches(rng.permutation(measured)):
            plain_step(plain, plain_optimizer, batch, settings)

    rates = in_turns(Work(ours, BATCHES), Work(theirs, BATCHES), TRAINING_ROUNDS)
    note = f"gaze-2seq at paper size, batch {settings.batch_size}, float32; {len(measured)} captions with random features"
    return [Row("train_step", "a loop that does everything in every step", rates, "steps/s", peak_mb, note)]


def beam(inputs: Inputs) -> list[Row]:
    """Random weights never end a sentence, so both sides stop at the length of the paper's captions."""
    device = torch.device(available(inputs.device))
    model = captioner(PAPER, "float32").to(device)
    decoding = PAPER.settings().decoding.model_copy(update={"max_steps": CAPTION_STEPS})
    examples = _paper_sized_examples(inputs)
    few = replace(
        examples,
        images=examples.images[:CAPTIONS],
        encoded=examples.encoded[:CAPTIONS],
        gaze_rows=examples.gaze_rows[:CAPTIONS],
    )
    ours = partial(decode, model, few, decoding)
    found = ours()
    peak_mb = peak_memory_mb()

    plain = PlainDecoder(model).to(device)
    (batch,) = on_device([few.batch(np.arange(len(few)), np.random.default_rng(0), CAPTION_STEPS)], device)

    def theirs(count: int) -> list[list[int]]:
        return [plain.beam_search(batch, row, decoding.beam, CAPTION_STEPS) for row in range(count)]

    same = sum(one == other for one, other in zip(found, theirs(len(few)), strict=True))
    require_agreement("beam", same >= 0.9 * len(few))  # random weights leave near ties
    timed_count = min(PLAIN_CAPTIONS, len(few))
    rates = in_turns(Work(ours, len(few)), Work(partial(theirs, timed_count), timed_count), ROUNDS)
    note = f"gaze-2seq at paper size, {CAPTION_STEPS} steps, float32; {same} of {len(few)} captions identical"
    return [Row("beam", "beam 5, one caption at a time", rates, "captions/s", peak_mb, note)]
