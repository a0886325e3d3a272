"""A shortcut through SigLIP's text network, which reads a word of 3 tokens with 61 places of padding.

Half of those places come out nearly the same whatever the word is. They are computed once, on some probe words,
and each word's own places attend to them.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

MEASURED = ("google/siglip2-base-patch16-224",)  # another network's padding may be less steady
PROBES = "dog huis rot mesa fenêtre running stad water Kind azul vieux grass man two bianco keuken".split()  # noqa: SIM905


class SteadyPadding:
    def __init__(self, network: Any, probes: Tensor) -> None:
        self._network = network
        states = network(probes, output_hidden_states=True).hidden_states
        normed = torch.stack(
            [layer.layer_norm1(h) for layer, h in zip(network.encoder.layers, states, strict=False)]
        )
        self._usual, variance = normed.mean(dim=1), normed.var(dim=1).mean(dim=(0, 2))
        self._varies = variance > variance.median()
        self._varies[-1] = True  # the result is read off the last place

    def pooled(self, ids: Tensor, length: int) -> Tensor:
        """The network's result for words that each have so many tokens."""
        network, own = self._network, self._varies.clone()
        own[:length] = True
        states = network.embeddings(ids)[:, own]
        for layer, usual in zip(network.encoder.layers, self._usual[:, ~own], strict=True):
            attention, normed = layer.self_attn, layer.layer_norm1(states)
            keys, values = (
                torch.cat([project(normed), project(usual).expand(len(ids), -1, -1)], dim=1)
                for project in (attention.k_proj, attention.v_proj)
            )
            if layer is network.encoder.layers[-1]:
                states, normed = states[:, -1:], normed[:, -1:]
            heads = (
                t.unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
                for t in (attention.q_proj(normed), keys, values)
            )
            states = states + attention.out_proj(
                F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
            )
            states = states + layer.mlp(layer.layer_norm2(states))
        return network.head(network.final_layer_norm(states[:, -1]))
