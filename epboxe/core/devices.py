"""Validation of torch devices, and scoped seeding of torch's random number generator."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

from epboxe.core.errors import EpboxeError


def check_device(device: str) -> None:
    """Raise an `EpboxeError` unless torch can compute on `device`."""
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise EpboxeError(f"torch cannot use the device {device!r} here; try --device cpu") from error


@contextmanager
def set_seed(seed: int, device: str) -> Iterator[None]:
    """Within the block, seed torch with `seed` and create tensors on `device`; then restore the CPU's random state."""
    check_device(device)
    # A device context intercepts every torch call, so it is not entered for the default device.
    device_context = nullcontext() if device == "cpu" else torch.device(device)
    with torch.random.fork_rng(devices=[]), device_context:
        torch.manual_seed(seed)
        yield
