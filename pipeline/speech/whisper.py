"""Draft transcripts, by Whisper."""

from typing import Any

import soxr
import torch

from pipeline.common.errors import GazecapError
from pipeline.common.hub import loading
from pipeline.speech.audio import Clip

RATE, WINDOW_S = 16_000, 30


class Whisper:
    def __init__(self, name: str, language: str, device: torch.device) -> None:
        from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        with loading(name, "--model"):
            self._processor = WhisperProcessor.from_pretrained(name)
            self._model = (
                WhisperForConditionalGeneration.from_pretrained(name, use_safetensors=True).to(device).eval()
            )
        code = language.lower().partition("-")[0]
        code = {"cmn": "zh", "nb": "no"}.get(code, code)  # eSpeak NG's names for them
        known = getattr(self._model.generation_config, "lang_to_id", None)
        if f"<|{code}|>" not in (known or ["<|en|>"]):
            raise GazecapError(f"{name} does not know the language {language}")
        self._options: dict[str, Any] = {"language": code, "task": "transcribe"} if known else {}

    @torch.no_grad()
    def transcribe(self, clip: Clip) -> str:
        samples = soxr.resample(clip.samples, clip.rate, RATE)
        is_long = len(samples) > WINDOW_S * RATE
        whole = {"truncation": False, "padding": "longest"} if is_long else {}
        inputs = self._processor(
            samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True, **whole
        )
        ids = self._model.generate(
            **inputs.to(self._model.device), return_timestamps=is_long, **self._options
        )
        return " ".join(self._processor.batch_decode(ids, skip_special_tokens=True)[0].split())
