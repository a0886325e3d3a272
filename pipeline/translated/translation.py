"""Translates English captions with a Marian model, or any other sequence-to-sequence one."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import torch

from pipeline.common.errors import GazecapError
from pipeline.common.files import value_digest, write_json
from pipeline.hardware.arithmetic import mixed_precision
from pipeline.hardware.devices import claim
from pipeline.public.hub import loading
from pipeline.tables import chunks
from pipeline.translated.captions import read_captions

log = logging.getLogger(__name__)
BATCH_SIZE = 32
SHARD_SIZE = 512  # so many translations are saved together, and outlive a killed job
MAX_TOKENS = 128
DIGEST_LETTERS = 32
Translate = Callable[[list[str]], list[str]]


def load_translator(name: str, device: torch.device) -> tuple[Translate, str]:
    """A function that translates a batch, and a digest of the weights that it uses."""
    if not find_spec("sentencepiece"):
        raise GazecapError(
            "Translating needs an optional extra; in a clone, run `pip install '.[translate]'`"
        )
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    with loading(name, "coco.translator"):
        tokenizer = AutoTokenizer.from_pretrained(name)
        # Most Marian models come only in PyTorch's own format. With weights_only, that can hold tensors but no code.
        model = AutoModelForSeq2SeqLM.from_pretrained(name, weights_only=True).eval()
    digest = hashlib.sha256()
    for weight in model.parameters():
        digest.update(weight.detach().float().numpy())
    model.to(device)

    def translate(texts: list[str]) -> list[str]:
        inputs = tokenizer(texts, return_tensors="pt", padding=True, truncation=True, max_length=MAX_TOKENS)
        with torch.no_grad(), mixed_precision(device, "auto"):
            ids = model.generate(**inputs.to(device), max_length=MAX_TOKENS, do_sample=False)
        return tokenizer.batch_decode(ids, skip_special_tokens=True)

    return translate, digest.hexdigest()


def _translate_shard(texts: list[str], translate: Translate, prefix: str, saved: Path) -> list[str]:
    """Takes the translations from the file `saved` if an earlier run left it whole, and otherwise writes it."""
    with suppress(FileNotFoundError, ValueError):
        return json.loads(saved.read_bytes())
    translations = []
    for batch in chunks(texts, BATCH_SIZE):
        translations += translate([prefix + text for text in batch])
    write_json(saved, translations)
    return translations


def translate_captions(
    english: list[Path], translator: str, prefix: str, device: str, translated: Path, cache: Path
) -> None:
    """Writes the `english` captions as `translated`, in COCO's JSON. The model `translator` gets each after the
    `prefix`.
    """
    captions = read_captions(english)
    distinct_texts = {caption.text.strip() for caption in captions} - {""}
    # By length, so that a batch needs little padding.
    texts = sorted(distinct_texts, key=lambda text: (len(text), text))

    translation_of: dict[str, str] = {}
    with claim(device) as processor:
        translate, weights_digest = load_translator(translator, processor)
        folder = cache / value_digest([weights_digest, prefix, texts])[:DIGEST_LETTERS]
        for number, shard in enumerate(chunks(texts, SHARD_SIZE)):
            translations = _translate_shard(shard, translate, prefix, folder / f"{number}.json")
            translation_of.update(zip(shard, translations, strict=True))
            log.info("Translated %d of %d distinct captions", len(translation_of), len(texts))
    translation_of[""] = ""  # an empty caption stays empty

    annotations = [
        {"image_id": caption.image, "caption": translation_of[caption.text.strip()]} for caption in captions
    ]
    info = {
        "format": 1,
        "description": f"Machine-translated by {translator}",
        "weights_sha256": weights_digest,
    }
    write_json(translated, {"info": info, "annotations": annotations})
    shutil.rmtree(folder, ignore_errors=True)
