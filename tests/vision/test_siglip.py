"""The stages behind the word prior, against transformers' own use of the network."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from pipeline.common.errors import GazecapError
from pipeline.corpus.images import decode
from pipeline.settings.learning import Prior
from pipeline.vision.siglip import UNSEEN, Siglip

CPU = torch.device("cpu")
PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8))


def test_the_vectors_equal_the_whole_model_s(random_siglip):
    import transformers

    ours, words = Siglip(str(random_siglip), CPU, "float32"), ["hond", "dubbeldekkerbus"]
    theirs = transformers.SiglipModel.from_pretrained(random_siglip)(
        transformers.AutoTokenizer.from_pretrained(random_siglip)(
            words, padding="max_length", max_length=64, return_tensors="pt"
        ).input_ids,
        transformers.AutoImageProcessor.from_pretrained(random_siglip)(
            PICTURE, return_tensors="pt"
        ).pixel_values,
    )
    patches = ours.patches([ours.prepare(PICTURE)])[0]
    np.testing.assert_allclose(ours.words(words), theirs.text_embeds.detach(), atol=1e-5)
    for maps in (None, np.full((1, 224, 224), 255), np.zeros((1, 224, 224))):
        np.testing.assert_allclose(ours.pooled(patches, maps), theirs.image_embeds.detach(), atol=2e-3)


def test_a_map_pools_the_patches_that_it_covers(random_siglip):
    import transformers

    patches, top_right = (
        np.random.default_rng(0).normal(size=(4, 4, 16)).astype("f4"),
        np.zeros((1, 224, 224)),
    )
    top_right[0, :56, 112:] = 255
    head = transformers.SiglipVisionModel.from_pretrained(random_siglip).head
    alone = torch.nn.functional.normalize(head(torch.from_numpy(patches[None, 0, 2:]))).detach()
    np.testing.assert_allclose(
        Siglip(str(random_siglip), CPU, "float32").pooled(patches, top_right), alone, atol=50 * UNSEEN
    )


@pytest.mark.parametrize("has_it", [False, True])
def test_bfloat16_is_used_only_where_the_device_has_it_and_stays_close(random_siglip, monkeypatch, has_it):
    monkeypatch.setattr("pipeline.vision.siglip.has_bfloat16", lambda _: has_it)
    exact, auto = (Siglip(str(random_siglip), CPU, precision) for precision in ("float32", "auto"))
    assert (exact.recipe["precision"], auto.recipe["precision"]) == (
        "float32",
        "bfloat16" if has_it else "float32",
    )
    for vectors in (
        lambda s: s.words(["hond", "kat"]),
        lambda s: s.pooled(s.patches([s.prepare(PICTURE)])[0]),
    ):
        assert (vectors(exact) * vectors(auto)).sum(axis=1).min() > 0.999
        assert np.array_equal(vectors(exact), vectors(auto)) != has_it


def test_another_kind_of_network_is_refused(random_resnet):
    Path("other").mkdir()
    Path("other/model.safetensors").symlink_to(random_resnet)
    Path("other/config.json").write_text('{"model_type": "resnet"}')
    with pytest.raises(GazecapError, match=r"prior\.model: other is not a SigLIP"):
        Siglip("other", CPU, "float32").words(["hond"])


@pytest.mark.slow
def test_the_real_network_knows_what_is_in_a_picture_in_several_languages(didec):
    words = {
        "nl": ["bus", "olifant", "keuken", "vliegtuig", "kat"],
        "en": ["bus", "elephant", "kitchen", "airplane", "cat"],
        "de": ["bus", "elefant", "küche", "flugzeug", "katze"],
        "es": ["autobús", "elefante", "cocina", "avión", "gato"],
    }
    said = pd.read_parquet(didec.trials).explode("words")
    content = pd.read_parquet(didec.images).set_index("image").content
    siglip = Siglip(Prior().model, CPU, "auto")
    pictures = [
        siglip.prepare(decode(content[said.image[said.words == word].mode()[0]])) for word in words["nl"]
    ]
    vectors = np.concatenate([siglip.pooled(patches) for patches in siglip.patches(pictures)])
    for names in words.values():
        assert list(((vectors - vectors.mean(axis=0)) @ siglip.words(names).T).argmax(axis=1)) == [
            0,
            1,
            2,
            3,
            4,
        ]


@pytest.mark.slow
def test_the_shortcut_through_the_padding_stays_close_and_ignores_a_word_s_company(monkeypatch):
    words = [
        "hond",
        "dubbeldekkerbus",
        "tennisracket",
        "kitchen",
        "autobús",
        "küche",
        "火车",
        "kat",
        "rode",
        "zee",
    ]
    siglip = Siglip(Prior().model, CPU, "float32")
    ours = siglip.words(words)
    np.testing.assert_allclose(siglip.words(words[1:2]), ours[1:2], atol=1e-5)
    monkeypatch.setattr("pipeline.vision.siglip.MEASURED", ())
    exact = siglip.words(words)
    assert (ours * exact).sum(axis=1).min() > 0.98 and not np.allclose(ours, exact, atol=1e-5)
