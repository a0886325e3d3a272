import base64
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from torchvision.transforms.functional import normalize, resize, to_tensor

from pipeline.common.errors import GazecapError
from pipeline.corpus.images import read_picture
from pipeline.gaze.saliency import Canvas, from_cells, scaled, to_cells
from pipeline.hardware.devices import available
from pipeline.settings.learning import Backbone, Regions
from pipeline.vision.backbone import MEAN, STD, Encoder, load_resnet, masked, resized, weights_name
from pipeline.vision.bottom_up import read_bottom_up, read_with_boxes
from pipeline.vision.cache import FeatureCache
from pipeline.vision.detections import describe_detections, detection_boxes, grid_boxes
from pipeline.vision.detector import Detector
from pipeline.vision.folding import InPairs, tuned_for
from pipeline.vision.region_weights import region_weights
from tests.documents import settings_in

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("device", "precision", "closeness"),
    [("cpu", "float32", 0.999999), ("cpu", "bfloat16", 0.98), ("gpu", "auto", 0.98)],
)
def test_the_fused_backbone_equals_torchvision_s(didec_data, device, precision, closeness):
    if device == "gpu" and available("auto") == "cpu":
        pytest.skip("needs CUDA or MPS")
    settings, pixels = (
        Backbone(precision=precision),
        resized(read_picture(didec_data / "images/713760.jpg")),
    )
    encoder = Encoder(settings, torch.device(available("auto") if device == "gpu" else "cpu"))
    expected = load_resnet(settings)(normalize(to_tensor(pixels), MEAN, STD)[None])
    assert torch.cosine_similarity(torch.tensor(encoder.pool([pixels])), expected) > closeness
    assert encoder.grid([pixels]).shape == (1, 36, 2048)


@pytest.mark.parametrize(
    ("masking", "precision", "used"),
    [("pixels", "auto", "float32"), ("pixels", "bfloat16", "bfloat16"), ("features", "auto", "bfloat16")],
)
def test_masked_pixels_get_bfloat16_only_if_it_is_asked_for(
    random_resnet, monkeypatch, masking, precision, used
):
    monkeypatch.setattr("pipeline.vision.backbone.has_bfloat16", lambda _: True)
    settings = Backbone(
        architecture="resnet18", weights=str(random_resnet), masking=masking, precision=precision
    )
    assert Encoder(settings, CPU).recipe["precision"] == used


def test_masking_the_features_is_their_weighted_mean(didec_data, random_resnet):
    pixels = resized(read_picture(didec_data / "images/713760.jpg"))
    settings = Backbone(architecture="resnet18", weights=str(random_resnet), precision="float32")
    layers = torch.nn.Sequential(*list(load_resnet(settings).children())[:-2])
    cells = layers(normalize(to_tensor(pixels), MEAN, STD)[None])[0].numpy()
    maps = np.zeros((3, 224, 224), np.uint8)
    maps[1], maps[2, :32, 64:96], maps[2, 192:, :32] = 255, 60, 180
    expected = [np.zeros(512), cells.mean((1, 2)), 0.25 * cells[:, 0, 2] + 0.75 * cells[:, 6, 0]]
    np.testing.assert_allclose(
        Encoder(settings, CPU).under_maps(pixels, maps), expected, rtol=2e-3, atol=1e-3
    )


@pytest.mark.parametrize(
    "name",
    [
        settings_in("extending.md", "Another image")["backbone.architecture"],
        "convnext_atto",
        "swin_tiny_patch4_window7_224",
    ],
)
def test_any_timm_model_gives_a_map_whose_mean_is_timm_s_own(name):
    import timm
    from safetensors.torch import save_file

    torch.manual_seed(0)
    network, pixels = timm.create_model(name).eval(), np.random.default_rng(0).random((224, 224, 3), "f4")
    save_file(network.state_dict(), "w.safetensors")
    encoder = Encoder(Backbone(architecture=name, weights="w.safetensors", precision="float32"), CPU)
    with torch.no_grad():
        raw = network.forward_features(
            normalize(to_tensor(pixels), *map(network.pretrained_cfg.get, ("mean", "std")))[None]
        )[0]
    expected = (
        raw[1:].mean(0) if name.startswith("vit") else raw.mean((0, 1) if name.startswith("swin") else (1, 2))
    )
    np.testing.assert_allclose(encoder.pool([pixels])[0], expected, atol=1e-4)
    assert weights_name(Backbone(architecture=name)).startswith(f"timm/{name}.")


def test_timm_weights_bring_their_own_scaling_and_must_fit_exactly():
    import timm
    from safetensors.torch import save_file

    def encoded(name, weights):
        save_file(weights, "w.safetensors")
        encoder = Encoder(Backbone(architecture=name, weights="w.safetensors", precision="float32"), CPU)
        return encoder.pool([np.full((224, 224, 3), 0.25, "f4")])[0]

    network = timm.create_model("test_vit").eval()
    Path("config.json").write_text('{"pretrained_cfg": {"mean": [0.25, 0.25, 0.25], "std": [1, 1, 1]}}')
    expected = network.forward_features(torch.zeros(1, 3, 160, 160))[0, 1:].mean(0).detach()
    np.testing.assert_allclose(encoded("test_vit", network.state_dict()), expected, atol=1e-4)
    with pytest.raises(GazecapError, match=r"it also has blocks\.9"):
        encoded("test_vit", network.state_dict() | {"blocks.9.norm1.bias": torch.zeros(3)})
    for name in ("pit_ti_224", "crossvit_tiny_240"):
        with pytest.raises(GazecapError, match="no square map"):
            encoded(name, timm.create_model(name).state_dict())


def test_region_weights_equal_the_definition_on_rasters():
    rng = np.random.default_rng(0)
    corners = np.sort(rng.choice(225, (2, 2, 36)), axis=0) + np.array([0, 1])[:, None, None]
    (left, top), (right, bottom) = corners.clip(0, 224)
    scores, maps = rng.random(36), rng.integers(0, 256, (3, 224, 224)) * (rng.random((3, 224, 1)) < 0.2)
    expected = np.zeros((3, 36))
    for n in range(36):
        box = np.zeros((224, 224))
        box[top[n] : bottom[n], left[n] : right[n]] = 1
        expected[:, n] = scores[n] * (maps * box).sum((1, 2)) ** 2 / (maps**2).sum((1, 2)) / max(box.sum(), 1)
    found = region_weights(maps, np.column_stack([left / 224, top / 224, right / 224, bottom / 224, scores]))
    np.testing.assert_allclose(
        found, expected / (expected.sum(1, keepdims=True) + 0.01), rtol=1e-3, atol=1e-6
    )
    assert not region_weights(np.zeros((1, 224, 224)), grid_boxes()).any()


def test_a_detection_s_box_comes_back_from_its_vector():
    stored = describe_detections(0.8 * np.eye(91)[[3]], np.array([[0.5, 0.3, 0.2, 0.4]])).astype(np.float16)
    np.testing.assert_allclose(detection_boxes(stored), [[0.4, 0.1, 0.6, 0.5, 0.8]], atol=1e-3)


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
        cache = FeatureCache(Path(".gazecap/cache"), {"weights": recipe})
        cache.fill(((str(key), lambda key=key: key) for key in keys), encode, 1, 2, CPU)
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
        load_resnet(Backbone(architecture="resnet50", weights=str(random_resnet)))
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
    corners = base64.b64encode(np.tile(np.array([64, 120, 320, 480], "f4"), 36)).decode()
    Path("f.tsv").write_text(lines[0].replace("\tAAAA\t", f"\t{corners}\t"))
    np.testing.assert_allclose(next(read_with_boxes(Path("f.tsv"), {"0"}))[2][35], [0.1, 0.25, 0.5, 1, 1])
    Path("f.tsv").write_text("".join(lines)[:-50])
    with pytest.raises(GazecapError, match=r"f\.tsv, line 3: the features are cut short"):
        list(read_bottom_up(Path("f.tsv"), {"2"}))


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_cached_features_are_the_same_bytes_on_any_number_of_cores(random_resnet, precision):
    rng, before = np.random.default_rng(0), torch.get_num_threads()
    pictures = [(str(n), partial(np.copy, rng.random((64, 64, 3), "f4"))) for n in range(23)]
    settings, found = Backbone(architecture="resnet18", weights=str(random_resnet), precision=precision), []
    for threads in (1, 2, 5):
        torch.set_num_threads(threads)
        encoder, cache = Encoder(settings, CPU), FeatureCache(Path(str(threads)), {})
        cache.fill(pictures, encoder.pool, 3, 7, CPU)
        found.append({shard.name for shard in cache.folder.iterdir()})  # a shard's name is its checksum
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    assert found[0] == found[1] == found[2] and len(found[0]) == 4
    np.testing.assert_allclose(cache["22"], encoder.pool([pictures[22][1]()])[0], rtol=0.05, atol=0.05)


@pytest.mark.parametrize("stride", [1, 2])
def test_a_tuned_block_equals_torchvision_s(stride):
    from torchvision.models.resnet import Bottleneck

    torch.manual_seed(0)
    shortcut = torch.nn.Sequential(torch.nn.Conv2d(256, 512, 1, stride), torch.nn.BatchNorm2d(512))
    block = Bottleneck(256, 128, stride, shortcut).requires_grad_(False)
    maps = torch.rand(5, 256, 13, 14).contiguous(memory_format=torch.channels_last)
    block(maps)  # gives batch norm something to fold
    expected = block.eval()(maps)
    torch.testing.assert_close(InPairs(tuned_for(block, CPU))(maps), expected)
