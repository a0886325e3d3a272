"""Runs a frozen network on many batches, with the same results on any number of cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from threading import RLock
from typing import Any, TypeVar

import torch

from pipeline.hardware.arithmetic import fast_products

Batch = TypeVar("Batch")
Result = TypeVar("Result")
WAITING_FOR_EACH_THREAD = 2  # batches, which bounds the memory
_loading = RLock()


class loaded_once(cached_property[Result]):
    """A part of a network that is loaded on its first use. Other threads that want it wait until then."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        with _loading:
            return super().__get__(instance, owner)


@contextmanager
def one_thread() -> Iterator[None]:
    """Several threads share out a sum by their number, and each way of sharing rounds differently."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def each_batch(
    work: Callable[[Batch], Result], batches: Iterable[Batch], device: torch.device
) -> Iterator[Result]:
    """The results in order. On a CPU each batch has one thread, and as many run at once as PyTorch would use cores."""
    if device.type != "cpu":
        yield from map(work, batches)
        return
    threads = torch.get_num_threads()
    running: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    with one_thread(), fast_products(), pool:
        for batch in batches:
            running.append(pool.submit(work, batch))
            if len(running) > WAITING_FOR_EACH_THREAD * threads:
                yield running.popleft().result()
        for future in running:
            yield future.result()
