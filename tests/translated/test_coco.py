import json
from pathlib import Path

import pandas as pd
import pytest

from pipeline.captioning import text
from pipeline.common.errors import GazecapError
from pipeline.corpus.splits import split_for_fold
from pipeline.metrics.vectors import WordVectors
from pipeline.settings.scoring import Vectors
from pipeline.translated import coco, translation
from pipeline.translated.captions import read_captions

ROWS = [
    (1, "Twee auto&#39;s."),
    (1, "twee auto's"),
    (2, "..."),
    (3, "A man sitting on a bench"),
    (3, "Een man is in bad"),
]


@pytest.mark.parametrize("form", ["lists", "json", "csv", "tsv"])
def test_every_form_gives_the_same_account(form):
    files = {
        "lists": {"c.json": json.dumps([t for _, t in ROWS]), "i.json": json.dumps([i for i, _ in ROWS])},
        "json": {"a.json": json.dumps({"annotations": [{"image_id": i, "caption": t} for i, t in ROWS]})},
        "csv": {"a.csv": "image_id,caption\n" + "".join(f"{i:012}.jpg,{t}\n" for i, t in ROWS)},
        "tsv": {"a.tsv": "Caption\tImage ID\n" + "".join(f"{t}\t{i}\n" for i, t in ROWS)},
    }[form]
    for name, content in files.items():
        Path(name).write_text(content)
    coco.ingest("nl", Path("out.parquet"), Path("dropped.csv"), train=list(map(Path, files)))
    table = pd.read_parquet("out.parquet")
    assert list(table.status) == ["kept", "duplicate", "empty", "untranslated", "kept"]
    assert (list(table.image), list(table.words[0])) == (list("11233"), ["twee", "auto's"])
    assert len(pd.read_csv("dropped.csv")) == 3


def test_didec_s_held_out_images_leave_the_translated_captions(didec, didec_text):
    stimuli, captions, allowed = map(pd.read_parquet, (didec.images, didec_text.captions, didec_text.allowed))
    assert (len(captions), captions.image.nunique()) == (82_298, 16_758)
    assert captions.groupby("split").image.nunique()[["val", "test"]].tolist() == [2500, 2500]
    assert (stimuli.coco_id.isin(captions.image).sum(), stimuli.coco_id.isin(allowed.image).sum()) == (46, 34)


def test_no_held_out_text_reaches_the_vectors_or_the_vocabulary(didec, didec_text, monkeypatch):
    seen = []
    monkeypatch.setattr(
        text,
        "train_vectors",
        lambda s, _: seen.extend(s) or WordVectors(["a"], pd.DataFrame([[1.0]]).to_numpy(), "x"),
    )
    text.write_vectors(didec.trials, didec_text.splits, didec_text.allowed, Vectors(), Path("v.parquet"))
    trials, captions = (
        pd.read_parquet(didec.trials),
        pd.read_parquet(didec_text.captions).query("status == 'kept'"),
    )
    held_out = pd.read_parquet(didec.images).merge(trials.query("split != 'train'"), on="image").coco_id
    clean = [*captions.words[~captions.image.isin(held_out)], *trials.words[trials.split == "train"]]
    assert sorted(seen) == sorted(map(list, clean))
    vocabulary = set(pd.read_parquet(didec_text.vocabulary).word[4:])
    assert (
        set(trials.words[trials.split == "train"].explode())
        <= vocabulary
        <= {w for words in clean for w in words}
    )


def test_folds_test_each_image_once():
    images = list(map(str, range(307)))
    folds = pd.DataFrame(split_for_fold(images, str(fold), 5) for fold in range(1, 6))
    assert ((folds == "test").sum() == 1).all() and ((folds == "val").sum() == 1).all()


def test_translation_is_batched_and_goes_on_after_a_kill(monkeypatch):
    calls = []

    def translate(texts):
        calls.append(texts)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return [text.upper() for text in texts]

    monkeypatch.setattr(translation, "load_translator", lambda *_: (translate, "weights"))
    monkeypatch.setattr(translation, "SHARD_SIZE", 2)
    (english := Path("en.csv")).write_text("image_id,caption\n1,a\n2,b\n3,c\n4,a\n")
    with pytest.raises(KeyboardInterrupt):
        translation.translate_captions([english], "model", "", "cpu", Path("out.json"), Path("c"))
    translation.translate_captions([english], "model", "", "cpu", Path("out.json"), Path("c"))
    assert calls == [["a", "b"], ["c"], ["c"]]
    assert [caption.text for caption in read_captions([Path("out.json")])] == list("ABCA")


def test_a_real_model_translates():
    (english := Path("en.csv")).write_text("image_id,caption\n1,A dog runs in the park.\n2,A red house.\n")
    prefix = "translate English to German: "
    translation.translate_captions([english], "google-t5/t5-small", prefix, "cpu", Path("de.json"), Path("c"))
    dog, house = read_captions([Path("de.json")])
    assert "Hund" in dog.text and "Haus" in house.text


def test_pytorch_s_own_format_loads_only_if_it_holds_no_code():
    import os

    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    model = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")
    for part in (model.config, AutoTokenizer.from_pretrained("google-t5/t5-small")):
        part.save_pretrained("folder")
    torch.save(model.state_dict(), "folder/pytorch_model.bin")
    assert (
        "Hund"
        in translation.load_translator("folder", torch.device("cpu"))[0](
            ["translate English to German: A dog."]
        )[0]
    )

    class Code:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    torch.save({"weight": Code()}, "folder/pytorch_model.bin")
    with pytest.raises(GazecapError, match="Could not load folder"):
        translation.load_translator("folder", torch.device("cpu"))
    assert not Path("ran").exists()
