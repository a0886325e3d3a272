"""SigLIP, which gives pictures and words vectors that are alike where the word fits the picture."""

from threading import Lock
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional as F

from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest
from pipeline.hardware.arithmetic import computes_in, has_bfloat16, products_in
from pipeline.hardware.threads import loaded_once
from pipeline.public.hub import loading, weights_file
from pipeline.vision.padding import MEASURED, PROBES, SteadyPadding

SETTING = "prior.model"
UNSEEN = 1e-4  # the weight of a patch without gaze, where the most looked at has 1
BRIGHTEST = 255  # of a map's cell
CPU_BATCH = 4
GPU_BATCH = 64


class Siglip:
    """Each part is loaded on its first use, since a job needs only one.

    Unless `precision` is float32, the encoders multiply in bfloat16 where the device has it. Their sums stay float32.
    """

    def __init__(self, name: str, device: torch.device, precision: str) -> None:
        is_mixed = precision != "float32" and has_bfloat16(device)
        precision = "bfloat16" if is_mixed else "float32"
        self._dtype = computes_in(precision, device)
        self._tokenizing = Lock()  # a call changes the tokenizer's settings, so threads take turns
        self.name = name
        self.device = device
        self.batch_size = CPU_BATCH if device.type == "cpu" else GPU_BATCH
        self.recipe = {
            "weights_sha256": file_digest(weights_file(name, SETTING)),
            "precision": precision,
            "device": device.type,
        }

    def _load(self, class_name: str, **options: object) -> Any:
        """One part of the network, as that class of the transformers library."""
        import transformers

        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        with loading(self.name, SETTING) as revision:
            config = transformers.AutoConfig.from_pretrained(self.name, revision=revision)
            if config.model_type != "siglip":
                raise GazecapError(f"{SETTING}: {self.name} is not a SigLIP for pictures of one size")
            part_class = getattr(transformers, class_name)
            return part_class.from_pretrained(self.name, revision=revision, **options)

    def _load_network(self, class_name: str) -> Any:
        network = self._load(class_name, use_safetensors=True, dtype=torch.float32)
        for layer in network.encoder.modules():
            if isinstance(layer, nn.Linear):
                layer.to(self._dtype)  # once, and not for every batch
        return network.to(self.device)

    @loaded_once
    def _vision(self) -> Any:
        return self._load_network("SiglipVisionModel")

    @loaded_once
    def _text(self) -> Any:
        return self._load_network("SiglipTextModel")

    @loaded_once
    def _image_processor(self) -> Any:
        return self._load("AutoImageProcessor")

    @loaded_once
    def _tokenizer(self) -> Any:
        return self._load("AutoTokenizer")

    def prepare(self, picture: Image.Image) -> np.ndarray:
        return self._image_processor(picture, return_tensors="pt").pixel_values[0].numpy()

    @torch.no_grad()
    def patches(self, prepared: list[np.ndarray]) -> np.ndarray:
        """[pictures, patches, size], in float16 as they are stored."""
        pixels = torch.from_numpy(np.stack(prepared)).to(self.device)
        network = self._vision
        embedded = network.embeddings(pixels)
        with products_in(self._dtype, self.device):
            encoded = network.encoder(inputs_embeds=embedded).last_hidden_state
        return network.post_layernorm(encoded).half().cpu().numpy()

    @torch.no_grad()
    def pooled(self, patches: np.ndarray, maps: np.ndarray | None = None) -> np.ndarray:
        """One picture's unit vector; or one for each of its `maps`, which steer the attention that pools the patches."""
        head = self._vision.head
        config = self._vision.config
        side = config.image_size // config.patch_size
        # Without maps, every patch is looked at in full.
        gaze = torch.ones(1, 1, 1) if maps is None else torch.from_numpy(maps.astype(np.float32)) / BRIGHTEST
        patch_weights = F.adaptive_avg_pool2d(gaze, side).flatten(1) ** 2 + UNSEEN
        # The attention adds this before its softmax, which multiplies each patch's share by its weight.
        bias = patch_weights.log().to(self.device)

        patch_vectors = torch.from_numpy(patches.astype(np.float32)).view(1, side * side, -1).to(self.device)
        probes = head.probe.expand(1, len(bias), -1)
        attended, _ = head.attention(probes, patch_vectors, patch_vectors, attn_mask=bias, need_weights=False)
        seen = attended[0]
        return F.normalize(seen + head.mlp(head.layernorm(seen))).cpu().numpy()

    def _tokens(self, words: list[str]) -> torch.Tensor:
        """The network reads its result off the last place, so a shorter padding makes it useless."""
        length = self._text.config.max_position_embeddings
        tokenizer = self._tokenizer
        with self._tokenizing:
            ids = tokenizer(words, padding="max_length", max_length=length, truncation=True)["input_ids"]
        return torch.tensor(ids).to(self.device)

    @loaded_once
    def _shortcut(self) -> SteadyPadding:
        return SteadyPadding(self._text, self._tokens(PROBES))

    @torch.no_grad()
    def words(self, words: list[str]) -> np.ndarray:
        """Unit vectors."""
        ids = self._tokens(words)
        with products_in(self._dtype, self.device):
            vectors = self._by_shortcut(ids) if self.name in MEASURED else self._text(ids).pooler_output
        return F.normalize(vectors.float()).cpu().numpy()

    def _by_shortcut(self, ids: torch.Tensor) -> torch.Tensor:
        """Each length by itself, so that a word's vector does not depend on its company."""
        lengths = (ids != self._tokenizer.pad_token_id).sum(dim=1).cpu()
        parts = [
            self._shortcut.pooled(ids[lengths == length], length) for length in lengths.unique().tolist()
        ]
        from_short_to_long = torch.cat(parts).cpu()
        row_of_word = lengths.argsort(stable=True).argsort()
        return from_short_to_long[row_of_word]
