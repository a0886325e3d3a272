"""Regions from DETR: its 36 most confident detections, each with class scores, box and appearance."""

from itertools import groupby
from typing import Any

import numpy as np
import torch
from PIL import Image

from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest
from pipeline.corpus.categories import CLASS_COUNT
from pipeline.hardware.arithmetic import computes_in
from pipeline.hardware.threads import loaded_once
from pipeline.public.hub import loading, weights_file
from pipeline.vision.backbone import normalised, resized
from pipeline.vision.detections import REGION_COUNT, describe_detections
from pipeline.vision.folding import tuned_for

# Of a picture as the network gets it, in pixels.
SHORT_SIDE = 480
LONG_SIDE = 800
LEAST_SIDE = 32
CPU_BATCH = 1
GPU_BATCH = 16
APPEARANCE_SCALE = 0.1  # brings the decoder's states to the range of the scores


class Detector:
    def __init__(self, name: str, device: torch.device) -> None:
        self.name = name
        self.device = device
        computes_in("float32", device)  # in bfloat16 it finds other objects
        self.batch_size = CPU_BATCH if device.type == "cpu" else GPU_BATCH
        self.recipe = {
            "weights_sha256": file_digest(weights_file(name, "regions.detector")),
            "preprocessing": f"bilinear to {SHORT_SIDE} by at most {LONG_SIDE}, top {REGION_COUNT}; 1",
            "precision": "float32",
            "device": device.type,
        }

    @loaded_once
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
        return tuned_for(network.eval(), self.device).to(self.device, memory_format=torch.channels_last)

    @staticmethod
    def prepare(picture: Image.Image) -> np.ndarray:
        scale = min(SHORT_SIDE / min(picture.size), LONG_SIDE / max(picture.size))
        width = max(round(picture.width * scale), LEAST_SIDE)
        height = max(round(picture.height * scale), LEAST_SIDE)
        return resized(picture, (width, height))

    @torch.no_grad()
    def detect(self, images: list[np.ndarray]) -> np.ndarray:
        """Only images of one size share a pass, since padding would change their detections."""
        regions = []
        for _, of_one_size in groupby(images, key=np.shape):
            pixels = normalised(np.stack(list(of_one_size)), self.device)
            detections = self._network(pixel_values=pixels)
            scores = detections.logits.softmax(-1).cpu().numpy()
            boxes = detections.pred_boxes.cpu().numpy()
            states = detections.last_hidden_state.cpu().numpy()
            for image in range(len(pixels)):
                regions.append(_best_regions(scores[image], boxes[image], states[image]))
        return np.stack(regions)


def _best_regions(scores: np.ndarray, boxes: np.ndarray, states: np.ndarray) -> np.ndarray:
    """One image's most confident detections, as region vectors. The last class is "no object"."""
    no_object = scores[:, -1]
    best = np.argsort(no_object, kind="stable")[:REGION_COUNT]
    confidence = 1 - no_object[best, None]
    appearance = states[best] * confidence * APPEARANCE_SCALE
    return np.hstack([describe_detections(scores[best, :-1], boxes[best]), appearance])
