"""A device that is not the CPU, with real values. Like a GPU it refuses the CPU's tensors and NumPy, and like Apple's, float64.

PyTorch cannot run a backward pass on a fake CUDA or MPS tensor without their drivers, so this one goes by the name `meta`.
"""

from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

DEVICE, CPU = torch.device("meta"), torch.device("cpu")
# A GPU takes these operations' second argument from the CPU too.
MAY_MIX = ("copy_", "index", "index_put", "index_put_", "_index_put_impl_")


class Remote(torch.Tensor):
    @staticmethod
    def __new__(cls, values):
        assert values.dtype != torch.float64, "MPS has no float64"
        layout = {
            "strides": values.stride(),
            "storage_offset": values.storage_offset(),
            "dtype": values.dtype,
        }
        tensor = torch.Tensor._make_wrapper_subclass(cls, values.shape, device=DEVICE, **layout)
        tensor.held = values
        return tensor

    def tolist(self):
        return self.held.tolist()

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


def _run(func, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    remote = {id(t.held): t for t in tensors if isinstance(t, Remote)}
    if remote and func.overloadpacket.__name__ not in MAY_MIX:
        assert all(isinstance(t, Remote) or not t.dim() for t in tensors), f"{func} mixes devices"
    target = kwargs.get("device")
    args, kwargs = tree_map(lambda t: t.held if isinstance(t, Remote) else t, (args, kwargs))
    result = func(*args, **kwargs | ({"device": CPU} if target else {}))
    if not (target == DEVICE if target else remote) or (
        func is torch.ops.aten.copy_.default and id(args[0]) not in remote
    ):
        return result
    return tree_map(
        lambda t: (remote[id(t)] if id(t) in remote else Remote(t)) if isinstance(t, torch.Tensor) else t,
        result,
    )


class _Operations(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


class _Literals(TorchFunctionMode):
    """These build a tensor from Python's values without an operation that could be caught."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func is torch.Tensor.new_tensor:
            return torch.tensor(args[1], dtype=args[0].dtype).to(args[0].device)
        if func is torch.tensor and kwargs.get("device") == DEVICE:
            return func(*args, **kwargs | {"device": CPU}).to(DEVICE)
        if func is torch.Tensor.__setitem__ and isinstance(args[2], float | bool):
            index = torch.tensor(args[1]) if isinstance(args[1], list) else args[1]
            args = (args[0], index, torch.tensor(args[2]).to(args[0].device))
        return func(*args, **kwargs)


@contextmanager
def pretend_gpu():
    no_autocast = patch("torch.is_autocast_enabled", lambda _: False)  # it does not know this device's name
    with _Operations(), _Literals(), no_autocast, patch("torch.autocast", lambda *_, **__: nullcontext()):
        yield DEVICE
