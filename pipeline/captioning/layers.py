"""Small parts that the models are built from."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pipeline.captioning.products import Linear

LEAST_LENGTH = 1e-3  # keeps the scale finite where all the features are the same


class CentredLinear(Linear):
    """For a ResNet's features. They are all positive and much alike, so uncentred they saturate the LSTMs."""

    def __init__(self, size: int, projected: int) -> None:
        super().__init__(size, projected)
        self.centre = nn.Buffer(torch.zeros(size))
        self.scale = nn.Buffer(torch.ones(()))

    def calibrate(self, features: Tensor, norm: float) -> None:
        """Before training: makes `norm` the typical length of these training features, once centred."""
        features = features.reshape(-1, self.in_features)
        self.centre.copy_(features.mean(dim=0))
        typical_length = (features - self.centre).norm(dim=1).mean()
        self.scale.copy_(norm / typical_length.clamp(min=LEAST_LENGTH))

    def forward(self, features: Tensor) -> Tensor:
        return super().forward((features - self.centre) * self.scale)


def standardised(vectors: Tensor) -> Tensor:
    """Each vector with a mean of 0 and a variance of 1."""
    return F.layer_norm(vectors, vectors.shape[-1:])


def weighed(weights: Tensor, regions: Tensor, standardise: bool) -> Tensor:
    """[captions, maps, regions] of weights give [captions, maps, size]. Gaze that is on no region gives zero."""
    context = torch.bmm(weights.to(regions.dtype), regions)
    if not standardise:
        return context
    return standardised(context) * weights.sum(dim=2, keepdim=True)
