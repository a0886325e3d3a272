"""Runs a frozen network on many batches, with the same results on any number of cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

import torch

from pipeline.hardware.arithmetic import fast_products

Batch = TypeVar("Batch")
Result = TypeVar("Result")
WAITING_FOR_EACH_THREAD = 2  # batches, which bounds the memory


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
    remaining = iter(batches)
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    with one_thread(), fast_products(), pool:
        yield from map(work, islice(remaining, 1))  # the first runs alone, since it may load the network
        for batch in remaining:
            running.append(pool.submit(work, batch))
            if len(running) > WAITING_FOR_EACH_THREAD * threads:
                yield running.popleft().result()
        for future in running:
            yield future.result()
