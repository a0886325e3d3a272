"""PyTorch's Adam through its function, since its class imports the compiler: 2 s in every run."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam

DEFAULTS = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}


class Adam:
    def __init__(self, parameters: Iterable[Tensor], learning_rate: float) -> None:
        self.parameters, self.learning_rate = list(parameters), learning_rate
        # For each parameter: the gradient's mean, the mean of its square, and the number of steps.
        self.state = [(torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in self.parameters]

    def named_state(self) -> dict[str, Tensor]:
        return {f"{n}.{part}": t for n, state in enumerate(self.state) for part, t in enumerate(state)}

    @torch.no_grad()
    def step(self, clip_norm: float) -> None:
        """Uses up the gradients, after scaling them down to this length if they are longer."""
        # All gradients at once is faster on a CPU too, where it has to be asked for. MPS refuses it.
        torch.nn.utils.clip_grad_norm_(self.parameters, clip_norm, foreach=self.parameters[0].is_cpu or None)
        used = [
            (p, p.grad, *s) for p, s in zip(self.parameters, self.state, strict=True) if p.grad is not None
        ]
        weights, gradients, means, squares, steps = map(list, zip(*used, strict=True))
        options = {"lr": self.learning_rate, "fused": True, "amsgrad": False, "maximize": False, **DEFAULTS}
        adam(weights, gradients, means, squares, [], steps, **options)  # type: ignore[arg-type]
        for weight in weights:
            weight.grad = None
