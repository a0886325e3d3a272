"""Translates English captions with a Marian model, or any other sequence-to-sequence one."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import torch

from pipeline.common.errors import GazecapError
from pipeline.common.files import value_digest, write_json
from pipeline.hardware.devices import claim, mixed_precision
from pipeline.public.hub import loading
from pipeline.tables import chunks
from pipeline.translated.captions import read_captions

log = logging.getLogger(__name__)
BATCH_SIZE, SHARD_SIZE, MAX_TOKENS = 32, 512, 128


def load_translator(name: str, device: torch.device) -> tuple[Callable[[list[str]], list[str]], str]:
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


def translate_captions(
    english: list[Path], translator: str, prefix: str, device: str, translated: Path, cache: Path
) -> None:
    """Writes the `english` captions as `translated`, in COCO's JSON. The model `translator` gets each after the
    `prefix`.
    """
    captions = read_captions(english)
    texts = sorted({caption.text.strip() for caption in captions} - {""}, key=lambda text: (len(text), text))
    done = {"": ""}
    with claim(device) as processor:
        translate, weights = load_translator(translator, processor)
        folder = cache / value_digest([weights, prefix, texts])[:32]
        for number, shard in enumerate(chunks(texts, SHARD_SIZE)):
            path = folder / f"{number}.json"
            try:
                results = json.loads(path.read_bytes())
            except (FileNotFoundError, ValueError):
                results = [
                    r for batch in chunks(shard, BATCH_SIZE) for r in translate([prefix + t for t in batch])
                ]
                write_json(path, results)
            done |= zip(shard, results, strict=True)
            log.info("Translated %d of %d distinct captions", len(done) - 1, len(texts))
    annotations = [{"image_id": image, "caption": done[text.strip()]} for image, text in captions]
    info = {"format": 1, "description": f"Machine-translated by {translator}", "weights_sha256": weights}
    write_json(translated, {"info": info, "annotations": annotations})
    shutil.rmtree(folder, ignore_errors=True)
