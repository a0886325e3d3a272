import base64
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from torchvision.transforms.functional import normalize, resize, to_tensor

from pipeline.corpora.images import read_picture
from pipeline.devices import available
from pipeline.errors import GazecapError
from pipeline.gaze.saliency import Canvas, from_cells, scaled, to_cells
from pipeline.settings.learning import Backbone, Regions
from pipeline.vision.backbone import MEAN, STD, Encoder, load_resnet, masked, resized
from pipeline.vision.bottom_up import read_bottom_up
from pipeline.vision.cache import FeatureCache
from pipeline.vision.detector import Detector

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("device", "precision", "closeness"),
    [("cpu", "float32", 0.999999), ("cpu", "bfloat16", 0.98), ("gpu", "auto", 0.98)],
)
def test_the_fused_backbone_equals_torchvision_s(didec_data, device, precision, closeness):
    if device == "gpu" and available("auto") == "cpu":
        pytest.skip("needs CUDA or MPS")
    settings, pixels = Backbone(precision=precision), resized(read_picture(didec_data / "images/713760.jpg"))
    encoder = Encoder(settings, torch.device(available("auto") if device == "gpu" else "cpu"))
    expected = load_resnet(settings)(normalize(to_tensor(pixels), MEAN, STD)[None])
    assert torch.cosine_similarity(torch.tensor(encoder.pool([pixels])), expected) > closeness
    assert encoder.grid([pixels]).shape == (1, 36, 2048)


def test_masking_the_small_image_equals_shrinking_the_masked_one(didec_data):
    picture, fixations = (
        read_picture(didec_data / "images/713760.jpg"),
        np.array([[300.0, 800], [500, 450], [1, 2]]),
    )
    full = Image.fromarray(scaled(Canvas(1267, 950, 44, 1267).points(*fixations)).astype("f4")).resize(
        picture.size
    )
    expected = resize(to_tensor(picture) * to_tensor(full), [224, 224]).permute(1, 2, 0).numpy()
    ours = masked(resized(picture), from_cells(to_cells(scaled(Canvas(1267, 950, 44).points(*fixations)))))
    assert np.abs(ours - expected).max() < 0.02


def test_the_detector_finds_the_annotated_buses(didec_data):
    detector = Detector(Regions().detector, CPU)
    (regions,) = detector.detect([detector.prepare(read_picture(didec_data / "images/713760.jpg"))])
    bus = 6
    assert regions.shape == (36, 442) and regions[:, bus].max() > 0.9


def test_the_cache_computes_once_resumes_and_survives_a_cut_shard():
    encoded = []

    def fill(keys, recipe="a", stop_at=None):
        def encode(batch):
            if stop_at in batch:
                raise KeyboardInterrupt
            encoded.extend(batch)
            return np.array(batch, float)[:, None]

        encoded.clear()
        cache = FeatureCache({"weights": recipe})
        cache.fill(((str(key), lambda key=key: key) for key in keys), encode, 1, 2)
        return [cache[str(key)][0] for key in keys]

    with pytest.raises(KeyboardInterrupt):
        fill([1, 2, 1, 3, 4], stop_at=4)
    assert (fill([1, 2, 1, 3, 4]), encoded) == ([1, 2, 1, 3, 4], [3, 4])
    shard = next(Path().glob(".gazecap/cache/*/*.parquet"))
    lost = sorted(map(int, pd.read_parquet(shard).key))
    shard.write_bytes(shard.read_bytes()[:50])
    assert (fill([1, 2, 3, 4]), encoded) == ([1, 2, 3, 4], lost)
    assert (fill([1], recipe="b"), encoded) == ([1], [1])


def test_weights_that_cannot_be_had_get_a_clear_message(random_resnet, monkeypatch):
    with pytest.raises(GazecapError, match="not the safetensors weights of a resnet50"):
        load_resnet(Backbone(weights=str(random_resnet)))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "empty")
    with pytest.raises(GazecapError, match=r"Could not load timm/resnet50.*set backbone\.weights"):
        Encoder(Backbone(), CPU)


def test_bottom_up_features_from_a_tsv_or_its_zip():
    features = np.random.default_rng(0).random((3, 36, 8), "f4")
    lines = [f"{n}\t640\t480\t36\tAAAA\t{base64.b64encode(f).decode()}\r\n" for n, f in enumerate(features)]
    Path("f.tsv").write_text("".join(lines))
    with zipfile.ZipFile("f.zip", "w") as archive:
        archive.write("f.tsv", "trainval_36/f.tsv")
    for name in ("f.tsv", "f.zip"):
        np.testing.assert_equal(
            dict(read_bottom_up(Path(name), {"0", "2"})), {"0": features[0], "2": features[2]}
        )
    Path("f.tsv").write_text("".join(lines)[:-50])
    with pytest.raises(GazecapError, match=r"f\.tsv, line 3: the features are cut short"):
        list(read_bottom_up(Path("f.tsv"), {"2"}))
