"""Regions from DETR: its 36 most confident detections, each with class scores, box and appearance."""

from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import torch
from PIL import Image

from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest
from pipeline.corpus.categories import CLASS_COUNT
from pipeline.public.hub import loading, weights_file
from pipeline.vision.backbone import normalised, resized, with_norms_folded
from pipeline.vision.detections import REGION_COUNT, describe_detections

SHORT_SIDE, LONG_SIDE = 480, 800
APPEARANCE_SCALE = 0.1  # brings the decoder's states to the range of the scores


class Detector:
    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self.batch_size = 1 if device.type == "cpu" else 16
        self.recipe = {
            "weights_sha256": file_digest(weights_file(name, "regions.detector")),
            "preprocessing": f"bilinear to {SHORT_SIDE} by at most {LONG_SIDE}, top {REGION_COUNT}; 1",
            "precision": "float32",
            "device": device.type,
        }

    @cached_property
    def _network(self) -> Any:
        from transformers import DetrForObjectDetection, logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        with loading(self.name, "regions.detector") as revision:
            network = DetrForObjectDetection.from_pretrained(
                self.name, revision=revision, use_safetensors=True
            )
        if network.config.num_labels != CLASS_COUNT or network.config.num_queries < REGION_COUNT:
            raise GazecapError(
                f"regions.detector: {self.name} is not a DETR with COCO's {CLASS_COUNT} classes"
            )
        return with_norms_folded(network.eval()).to(self.device, memory_format=torch.channels_last)

    @staticmethod
    def prepare(picture: Image.Image) -> np.ndarray:
        scale = min(SHORT_SIDE / min(picture.size), LONG_SIDE / max(picture.size))
        return resized(
            picture, (max(round(picture.width * scale), 32), max(round(picture.height * scale), 32))
        )

    @torch.no_grad()
    def detect(self, images: list[np.ndarray]) -> np.ndarray:
        """Only images of one size share a pass, since padding would change their detections."""
        regions = []
        for _, alike in groupby(images, key=np.shape):
            found = self._network(pixel_values=normalised(np.stack(list(alike)), self.device))
            parts = (found.logits.softmax(-1), found.pred_boxes, found.last_hidden_state)
            for scores, boxes, states in zip(*(part.cpu().numpy() for part in parts), strict=True):
                best = np.argsort(scores[:, -1], kind="stable")[
                    :REGION_COUNT
                ]  # the last class is "no object"
                appearance = states[best] * (1 - scores[best, -1:]) * APPEARANCE_SCALE
                regions.append(np.hstack([describe_detections(scores[best, :-1], boxes[best]), appearance]))
        return np.stack(regions)
