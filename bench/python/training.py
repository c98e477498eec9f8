"""Steps of training, and a gradient for sampling. A step gives its loss, after `SETTLE` others."""

from collections.abc import Callable
from functools import partial
from types import ModuleType

import numpy as np
from inputs import uniform
from layers import quickest
from libraries import Call

RATE = 1e-3
# With steps before it, the loss that is compared depends on the gradients and the optimiser.
SETTLE = 2
# The shape of a batch, and of each layer's weights.
NETWORKS = {
    "mlp_step": ((128, 784), [(256, 784), (10, 256)]),
    "cnn_step": ((64, 1, 28, 28), [(16, 1, 3, 3), (32, 16, 3, 3), (10, 32 * 7 * 7)]),
}


def inputs(row: str) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """A batch, its labels, and each layer's weights and bias."""
    batch, layers = NETWORKS[row]
    parameters = []
    for shape in layers:
        scale = np.float32(np.sqrt(12 / np.prod(shape[1:])))
        weights = (uniform(1, *shape).astype(np.float32) - 1) * scale
        parameters += [weights, np.zeros(shape[0], np.float32)]
    return uniform(0, *batch).astype(np.float32) - 1, np.arange(batch[0]) % 10, parameters


def log_density(xp: ModuleType, observed: np.ndarray, at: np.ndarray) -> np.ndarray:
    mean, log_scale, effects = at[0], at[1], at[2:]
    prior = mean**2 + log_scale**2 + xp.sum(((effects - mean) / xp.exp(log_scale)) ** 2)
    return (prior + xp.sum((effects - observed) ** 2)) * -0.5 - log_scale * 98


def settled(step: Call) -> Call:
    for _ in range(SETTLE):
        step()
    return step


def pytorch(row: str) -> Call:
    import torch
    from torch.nn import functional

    if row == "logp_grad":
        observed, at = torch.tensor(uniform(1, 10, 98)), torch.tensor(uniform(0, 100))
        at.requires_grad_()
        return torch.enable_grad()(
            lambda: torch.autograd.grad(log_density(torch, observed, at), at)[0]
        )

    def start(form: torch.memory_format) -> Call:
        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.tensor(array).to(memory_format=form if array.ndim == 4 else None)

        batch, labels, parameters = inputs(row)
        batch, labels = tensor(batch), tensor(labels)
        p = [tensor(it).requires_grad_() for it in parameters]
        optimizer = torch.optim.AdamW(p, RATE, fused=True)

        @torch.enable_grad()
        def step() -> torch.Tensor:
            x = batch
            for weights, bias in zip(p[:-2:2], p[1:-2:2], strict=True):
                if weights.ndim == 2:
                    x = functional.linear(x, weights, bias).relu()
                else:
                    x = functional.conv2d(x, weights, bias, padding=1).relu()
                    x = functional.max_pool2d(x, 2)
            loss = functional.cross_entropy(functional.linear(x.flatten(1), *p[-2:]), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            return loss.detach()

        return step

    forms = {start(form): form for form in (torch.contiguous_format, torch.channels_last)}
    return settled(start(forms[quickest(*forms)]))


def jax(row: str) -> Call:
    import jax
    import jax.numpy as jnp
    from jax import lax

    if row == "logp_grad":
        observed, at = jnp.array(uniform(1, 10, 98)), jnp.array(uniform(0, 100))
        both = jax.jit(jax.value_and_grad(partial(log_density, jnp), 1))
        return lambda: both(observed, at)[1].block_until_ready()

    def loss_of(p: list[jax.Array], x: jax.Array, labels: jax.Array) -> jax.Array:
        for weights, bias in zip(p[:-2:2], p[1:-2:2], strict=True):
            if weights.ndim == 2:
                x = jax.nn.relu(x @ weights.T + bias)
            else:
                x = jax.nn.relu(lax.conv(x, weights, (1, 1), "SAME") + bias[:, None, None])
                x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")
        scores = jax.nn.log_softmax(x.reshape(len(x), -1) @ p[-2].T + p[-1])
        return -jnp.take_along_axis(scores, labels[:, None], 1).mean()

    @partial(jax.jit, donate_argnums=0)
    def advance(state: tuple, batch: jax.Array, labels: jax.Array) -> tuple[tuple, jax.Array]:
        p, means, squares, count = state
        loss, gradients = jax.value_and_grad(loss_of)(p, batch, labels)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
        squares = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, squares, gradients)

        def move(value: jax.Array, mean: jax.Array, square: jax.Array) -> jax.Array:
            spread = jnp.sqrt(square / (1 - 0.999**count)) + 1e-8
            return value * (1 - RATE * 0.01) - mean * (RATE / (1 - 0.9**count)) / spread

        return (jax.tree.map(move, p, means, squares), means, squares, count + 1), loss

    batch, labels, p = jax.tree.map(jnp.array, inputs(row))
    state = (p, *(jax.tree.map(jnp.zeros_like, p) for _ in range(2)), jnp.float32(1))

    def step() -> jax.Array:
        nonlocal state
        state, loss = advance(state, batch, labels)
        return loss.block_until_ready()

    return settled(step)


ROWS = [*NETWORKS, "logp_grad"]
PEERS: dict[str, Callable[[str], Call]] = {"pytorch": pytorch, "jax": jax}
