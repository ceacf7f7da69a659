"""The fastest peer: DeepSurv as a JAX program, with `vmap` over seeds and `scan` over epochs."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import optax
import torch

from survdescent.training.members import Member
from survdescent.training.randomness import draw_orders, seed_states

type Weights = dict[str, jax.Array]


def predict_scores(weights: Weights, x: jax.Array, depth: int, use_bfloat16: bool) -> jax.Array:
    hidden = jax.nn.relu(x @ weights["weight0"].T)
    for layer in range(1, depth):
        weight = weights[f"weight{layer}"]
        if use_bfloat16:
            product = (hidden.astype(jnp.bfloat16) @ weight.astype(jnp.bfloat16).T).astype(jnp.float32)
        else:
            product = hidden @ weight.T
        hidden = jax.nn.relu(product + weights[f"bias{layer}"].T)
    return hidden @ weights[f"weight{depth}"][0] + weights[f"bias{depth}"][0]


def compute_cox_loss(scores: jax.Array, event: jax.Array) -> jax.Array:
    """For untied rows in risk order. As in pycox, the sums are in float32, shifted by the largest score."""
    shifted = scores - jax.lax.stop_gradient(scores.max())
    log_totals = jnp.log(jnp.cumsum(jnp.exp(shifted)) + 1e-30)
    return jnp.sum((log_totals - shifted) * event) / jnp.maximum(event.sum(), 1)


def compile_training(members: list[Member], epoch_count: int, use_bfloat16: bool) -> Callable[[], Weights]:
    """A function that trains for `epoch_count` more epochs. Compiling and shuffling are done beforehand.

    The initial weights and batches are those that survdescent would use.
    """
    recipe = members[0].recipe
    x = jnp.asarray(np.stack([member.inputs("train") for member in members]))
    event = jnp.asarray(np.stack([member.labels("train")["event"][:, 0] for member in members]), jnp.float32)
    row_count = x.shape[1]
    states = np.stack([seed_states(member.random("order"), (row_count,)) for member in members])
    orders = draw_orders(torch.from_numpy(states), range(epoch_count), recipe.batch_size).numpy() % row_count
    optimizer = optax.adam(recipe.step_size)

    def train_member(state, x, event, orders):
        def compute_loss(weights, rows):
            return compute_cox_loss(predict_scores(weights, x[rows], recipe.depth, use_bfloat16), event[rows])

        def run_epoch(state, order):
            weights, moments = state
            for start in range(0, row_count, recipe.batch_size):
                gradient = jax.grad(compute_loss)(weights, order[start : start + recipe.batch_size])
                updates, moments = optimizer.update(gradient, moments)
                weights = optax.apply_updates(weights, updates)
            return (weights, moments), None

        return jax.lax.scan(run_epoch, state, orders)[0]

    weights = jax.tree.map(lambda *arrays: jnp.stack(arrays), *(m.initial_weights() for m in members))
    state = (weights, jax.vmap(optimizer.init)(weights))
    data = (x, event, jnp.asarray(orders.swapaxes(0, 1)))
    with jax.default_matmul_precision("float32"):  # a GPU would otherwise use TF32
        train = jax.jit(jax.vmap(train_member), donate_argnums=0).lower(state, *data).compile()

    def run() -> Weights:
        nonlocal state
        state = jax.block_until_ready(train(state, *data))
        return state[0]

    return run
