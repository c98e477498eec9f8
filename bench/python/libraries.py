"""The Python peers that work on whole arrays, behind the little that sets them apart."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

Work = Callable[..., Any]
Call = Callable[[], Any]


@dataclass
class Library:
    description: str
    xp: ModuleType
    """The namespace of `exp`, `sum` and so on."""
    bind: Callable[[Work, list[np.ndarray]], Call]
    """Moves the inputs into the library, and gives a call that ends when its result is ready."""
    transposed_copy: Work
    cholesky: Work
    special: ModuleType
    """The namespace of `erf` and `softmax`."""


def numpy() -> Library:
    import scipy.special

    return Library(
        description=f"NumPy {np.__version__}",
        xp=np,
        bind=lambda work, inputs: partial(work, *inputs),
        transposed_copy=lambda a: np.ascontiguousarray(a.T),
        cholesky=np.linalg.cholesky,
        special=scipy.special,
    )


def pytorch() -> Library:
    import torch

    torch.set_grad_enabled(False)
    return Library(
        description=f"PyTorch {torch.__version__}, eager",
        xp=torch,
        bind=lambda work, inputs: partial(work, *map(torch.tensor, inputs)),
        transposed_copy=lambda a: a.T.contiguous(),
        cholesky=torch.linalg.cholesky,
        special=torch.special,
    )


def jax() -> Library:
    import jax
    import jax.scipy.special

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)

    def bind(work: Work, inputs: list[np.ndarray]) -> Call:
        jitted, arrays = jax.jit(work), [jax.numpy.array(array) for array in inputs]
        return lambda: jitted(*arrays).block_until_ready()

    return Library(
        description=f"JAX {jax.__version__}, jitted",
        xp=jax.numpy,
        bind=bind,
        transposed_copy=lambda a: a.T,
        cholesky=partial(jax.lax.linalg.cholesky, symmetrize_input=False),
        special=jax.scipy.special,
    )


LIBRARIES = {"numpy": numpy, "pytorch": pytorch, "jax": jax}
