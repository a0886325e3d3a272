"""The speech recogniser Whisper: the text that it hears, and how likely it finds a given one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import soxr
import torch

from pipeline.common.errors import GazecapError, TrialError
from pipeline.hardware.arithmetic import computes_in
from pipeline.public.hub import loading
from pipeline.speech.audio import Clip

RATE = 16_000
WINDOW_S = 30  # Whisper hears so much at a time
WINDOW_SAMPLES = WINDOW_S * RATE
POSITIONS_A_SECOND = 50
ENDINGS = (".", "!", "?", ",", "...", "。")  # what may follow a whole answer
WHISPER_CODES = {"cmn": "zh", "nb": "no"}  # where eSpeak NG has another name for a language
NO_SPEECH = 0.6  # Whisper's own limit for its chance that a window holds no speech

# Longer audio is decoded window by window. By the rules of Whisper's paper, a silent window is skipped, and one whose
# text is repetitive or unlikely is decoded again.
LONG_FORM = {
    "return_timestamps": True,
    "condition_on_prev_tokens": False,
    "temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
    "compression_ratio_threshold": 1.35,
    "logprob_threshold": -1.0,
    "no_speech_threshold": NO_SPEECH,
}


class Whisper:
    def __init__(
        self,
        name: str,
        language: str,
        device: torch.device,
        setting: str = "--model",
        window_s: int = WINDOW_S,
    ) -> None:
        from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        with loading(name, setting) as revision:
            self._processor = WhisperProcessor.from_pretrained(name, revision=revision)
            self._model = WhisperForConditionalGeneration.from_pretrained(
                name,
                revision=revision,
                use_safetensors=True,
                dtype=computes_in("float32", device),
                # A shorter window has fewer positions. Their vectors are fixed waves, which are made anew.
                max_source_positions=window_s * POSITIONS_A_SECOND,
                ignore_mismatched_sizes=window_s != WINDOW_S,
            ).to(device)
        self._window_samples = window_s * RATE
        code = language.lower().partition("-")[0]
        code = WHISPER_CODES.get(code, code)
        # A model that knows only English has no list of languages.
        known = getattr(self._model.generation_config, "lang_to_id", None)
        if f"<|{code}|>" not in (known or ["<|en|>"]):
            raise GazecapError(f"{name} does not know the language {language}")
        self._options = {"language": code, "task": "transcribe"} if known else {}
        task = [f"<|{code}|>", "<|transcribe|>"] if known else []
        self._start = self._processor.tokenizer.convert_tokens_to_ids(
            ["<|startoftranscript|>", *task, "<|notimestamps|>"]
        )
        self._endings = [self._processor.tokenizer.eos_token_id]
        self._endings += [self._tokens(ending)[0] for ending in ENDINGS]

    def _tokens(self, text: str) -> list[int]:
        return self._processor.tokenizer.encode(text, add_special_tokens=False)

    @torch.no_grad()
    def encode(self, samples: np.ndarray) -> Any:
        """What the next two methods take. The `samples` must fit in one window."""
        inputs = self._processor.feature_extractor(
            samples, sampling_rate=RATE, return_tensors="pt", max_length=self._window_samples
        )
        return self._model.get_encoder()(inputs.input_features.to(self._model.device))

    @torch.no_grad()
    def chance_of(self, encoded: Any, spellings: Sequence[str]) -> float:
        """The chance that Whisper writes one of these, and no further word."""
        texts = [self._tokens(f" {spelling}") for spelling in spellings]
        chances = self._next_token_chances(encoded, texts)
        total = 0.0
        place = len(self._start)
        for tokens in texts:
            # The first token follows the start, and each other one the token before it.
            rows = [len(self._start) - 1, *range(place, place + len(tokens))]
            of_tokens = chances[rows[:-1], tokens].prod()
            total += float(of_tokens * chances[rows[-1], self._endings].sum())
            place += len(tokens)
        return total

    def _next_token_chances(self, encoded: Any, texts: list[list[int]]) -> torch.Tensor:
        """[places, vocabulary], for the start and then all the `texts` in one row, in which none sees another.

        That takes one pass through the network, where a pass for each text would cost as much as hearing the sound.
        """
        tokens = list(self._start)
        positions = list(range(len(self._start)))
        owners = [0] * len(self._start)
        for number, text in enumerate(texts, 1):
            tokens += text
            positions += range(len(self._start), len(self._start) + len(text))
            owners += [number] * len(text)
        owner = torch.tensor(owners)
        may_see = ((owner[:, None] == owner) | (owner == 0)).tril()
        mask = torch.zeros(may_see.shape).masked_fill(~may_see, -torch.inf)
        device = self._model.device
        output = self._model(
            encoder_outputs=encoded,
            decoder_input_ids=torch.tensor([tokens], device=device),
            decoder_position_ids=torch.tensor([positions], device=device),
            decoder_attention_mask=mask[None, None].to(device),
            use_cache=False,
        )
        return output.logits[0].softmax(dim=1)

    @torch.no_grad()
    def best_text(self, encoded: Any, most_tokens: int) -> str:
        """The limit stops it where it would repeat a sound without end."""
        tokens = self._model.generate(encoder_outputs=encoded, max_new_tokens=most_tokens, **self._options)
        return self._processor.batch_decode(tokens, skip_special_tokens=True)[0]

    def _holds_speech(self, window: np.ndarray) -> bool:
        """Whisper invents words for silence, although its first step knows better."""
        features = self._processor(window, sampling_rate=RATE, return_tensors="pt").input_features
        config = self._model.generation_config
        device = self._model.device
        start = torch.tensor([[config.decoder_start_token_id]], device=device)
        chances = self._model(features.to(device), decoder_input_ids=start).logits[0, 0].softmax(0)
        no_speech_token = config.no_timestamps_token_id - 1
        return bool(chances[no_speech_token] < NO_SPEECH)

    @torch.no_grad()
    def transcribe(self, clip: Clip) -> str:
        """A draft of all that is said."""
        samples = soxr.resample(clip.samples, clip.rate, RATE)
        windows = np.split(samples, range(WINDOW_SAMPLES, len(samples), WINDOW_SAMPLES))
        if not any(self._holds_speech(window) for window in windows):
            raise TrialError("silent_audio", "no speech is heard in this recording, so it gets no draft")
        return self.text_of(samples)

    @torch.no_grad()
    def text_of(self, samples: np.ndarray) -> str:
        is_long = len(samples) > WINDOW_SAMPLES
        whole = {"truncation": False, "padding": "longest"} if is_long else {}
        inputs = self._processor(
            samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True, **whole
        )
        torch.manual_seed(0)  # decoding again draws words at random
        long_form = LONG_FORM if is_long else {}
        tokens = self._model.generate(**inputs.to(self._model.device), **self._options, **long_form)
        text = self._processor.batch_decode(tokens, skip_special_tokens=True)[0]
        return " ".join(text.split())
