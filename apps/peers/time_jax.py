"""usage: time_jax.py WORKLOAD

The whole step is under jit, with the channels last.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from workloads import WORKLOADS, Workload, report

Params = dict[str, jax.Array]
State = tuple[Params, Params, Params]  # the parameters and Adam's two moments


def initial(work: Workload, rng: np.random.Generator) -> Params:
    shapes: dict[str, tuple[int, ...]] = {"embed": (work.features, work.embed), "w": (work.hidden, 1)}
    shapes |= {"V": (work.embed, work.hidden), "U": (work.embed, work.hidden), "head": (work.embed, 1)}
    for i in range(1, len(work.channels)):
        shapes[f"conv{i}"] = (work.kernel, work.kernel, work.channels[i - 1], work.channels[i])
    shapes |= {f"{name}_bias": shape[-1:] for name, shape in shapes.items()}
    return {name: jnp.array(rng.normal(size=shape) * 0.05, jnp.float32) for name, shape in shapes.items()}


def main(name: str) -> None:
    work, rng = WORKLOADS[name], np.random.default_rng(0)

    def logit(p: Params, x: jax.Array) -> jax.Array:
        def linear(layer: str, inputs: jax.Array) -> jax.Array:
            return inputs @ p[layer] + p[f"{layer}_bias"]

        for i in range(1, len(work.channels)):
            padding, layout = [(work.padding, work.padding)] * 2, ("NHWC", "HWIO", "NHWC")
            x = jax.lax.conv_general_dilated(x, p[f"conv{i}"], (1, 1), padding, dimension_numbers=layout)
            n, side, _, channels = x.shape
            x = jax.nn.relu(x + p[f"conv{i}_bias"]).reshape(n, side // 2, 2, side // 2, 2, channels).max((2, 4))
        h = jax.nn.relu(linear("embed", x.reshape(len(x), -1)))
        scores = linear("w", jnp.tanh(linear("V", h)) * jax.nn.sigmoid(linear("U", h)))
        return linear("head", jax.nn.softmax(scores[:, 0]) @ h)[0]

    def adam_step(state: State, x: jax.Array, label: float) -> State:
        params, m, v = state
        grads = jax.grad(lambda p: jax.nn.softplus(logit(p, x) * (1 - 2 * label)))(params)
        grads = jax.tree.map(lambda g, p: g + 1e-4 * p, grads, params)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, grads)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, grads)
        return jax.tree.map(lambda p, m, v: p - 5e-4 * m / (jnp.sqrt(v) + 1e-8), params, m, v), m, v

    params = initial(work, rng)
    state = params, jax.tree.map(jnp.zeros_like, params), jax.tree.map(jnp.zeros_like, params)
    bags = [jnp.array(np.moveaxis(rng.normal(size=work.shape), 1, -1), jnp.float32) for _ in range(work.bags)]
    step, forward = jax.jit(adam_step, donate_argnums=0), jax.jit(logit)

    def train() -> None:
        nonlocal state
        for i, bag in enumerate(bags):
            state = step(state, bag, float(i % 2))
        jax.block_until_ready(state)

    def infer() -> None:
        jax.block_until_ready([forward(params, bag) for bag in bags])

    report(infer if name.startswith("infer") else train, work.bags, work.shape[0])


if __name__ == "__main__":
    main(sys.argv[1])
