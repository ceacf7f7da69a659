"""One member trained with torch.nn, autograd and torch.optim: the reference for every stacked route."""

import torch
from made_up_samples import CPU
from torch import nn

from survdescent.training.randomness import draw_orders, drop_units, seed_states


def train_with_autograd(member):
    """Training outputs in risk order, from the member's own initial weights, batches and dropout masks."""
    recipe, shape = member.recipe, member.architecture
    weights = {name: torch.tensor(w, dtype=torch.float64) for name, w in member.initial_weights().items()}
    weights |= {"weight0": weights["weight0"][:, :-1], "bias0": weights["weight0"][:, -1:]}
    layers = nn.ModuleList(nn.Linear(1, 1) for _ in range(recipe.depth + 1))
    for index, layer in enumerate(layers):
        layer.weight = nn.Parameter(weights[f"weight{index}"].clone())
        layer.bias = nn.Parameter(weights[f"bias{index}"][:, 0].clone())
    bypass = nn.Parameter(torch.zeros(shape.outputs, shape.inputs, dtype=torch.float64), recipe.bypass)
    blocks = [slice(first, first + levels) for first, levels in shape.categories]
    tables = nn.ParameterList(
        weights["embedding"].split(recipe.embedding_size)[index][:, block].clone()
        for index, block in enumerate(blocks)
    )
    x = torch.tensor(member.inputs("train")[:, :-1], dtype=torch.float64)
    labels = member.model.stacked([member.labels("train")], torch.float64, CPU)
    order = torch.tensor(seed_states(member.random("order"), (len(x),)))[None]
    masks = torch.tensor(seed_states(member.random("dropout"), (recipe.width, recipe.batch_size)))[None]

    def outputs(h, dropout):
        straight = h @ bypass.T
        if blocks:
            embedded = [h[:, block] @ table.T for block, table in zip(blocks, tables, strict=True)]
            h = torch.cat([*embedded, h[:, : blocks[0].start]], dim=1)
        for layer in layers[:-1]:
            h = layer(h).relu()
            if dropout:
                drop_units(mask := torch.ones_like(h).T[None], masks, dropout)
                h = h * mask[0].T
        return layers[-1](h) + straight

    rate = recipe.learning_rate * (16 / recipe.width) ** recipe.learning_rate_exponent
    optimiser = torch.optim.Adam(
        [*layers.parameters(), *tables, bypass], rate, weight_decay=recipe.weight_decay
    )
    for (epoch_order,) in draw_orders(order, range(recipe.epochs), recipe.batch_size):
        for rows in epoch_order.split(recipe.batch_size):
            optimiser.zero_grad()
            batch = {name: label[:, rows] for name, label in labels.items()}
            member.model.objective(outputs(x[rows], recipe.dropout)[None], batch).sum().backward()
            optimiser.step()
    return outputs(x, 0).detach().numpy()
