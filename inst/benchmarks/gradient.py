"""Times JAX's error and gradient. Arguments: rows, inputs, classes (1 for regression), units..."""
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)
rows, inputs, outputs, *hidden = map(int, sys.argv[1:])


def error(layers, x, y):
    for weights, bias in layers[:-1]:
        x = jnp.tanh(x @ weights + bias)
    link = x @ layers[-1][0] + layers[-1][1]
    if outputs == 1:
        return jnp.sum((link - y) ** 2) / 2
    return -jnp.sum(y * jax.nn.log_softmax(link))


def seconds(dtype, repeats=50):
    """Gradients run inside one compiled loop, as in a sampler, so Python's overhead is left out."""
    random = np.random.default_rng(1)
    sizes = [inputs, *hidden, outputs]

    def draw(*shape):
        return jnp.asarray(random.normal(size=shape), dtype)

    layers = [(draw(a, b) / a**0.5, draw(b)) for a, b in zip(sizes, sizes[1:])]
    x, y = draw(rows, inputs), jax.nn.softmax(draw(rows, outputs))

    @jax.jit
    def run(layers, x, y):
        def step(_, state):
            value, gradient = jax.value_and_grad(error)(state[0], x, y)
            return jax.tree.map(lambda w, g: w - 1e-7 * g, state[0], gradient), state[1] + value

        return jax.lax.fori_loop(0, repeats, step, (layers, jnp.zeros((), dtype)))

    times = []
    for _ in range(12):
        started = time.perf_counter()
        jax.block_until_ready(run(layers, x, y))
        times.append(time.perf_counter() - started)
    return min(times) / repeats


print(seconds(jnp.float64), seconds(jnp.float32))
