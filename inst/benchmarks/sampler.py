"""Samples learned-scales.stan's model with NumPyro's NUTS. Arguments: a folder of inputs, units, seed."""
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist

folder, units, seed = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
x, y, new_x = (jnp.asarray(np.loadtxt(f"{folder}/{name}.txt")) for name in ("x", "y", "new_x"))
inputs = x.shape[1] - 1


def scale(name, rate):
    return numpyro.sample(name, dist.Gamma(0.5, rate)) ** -0.5


def normals(name, *shape):
    return numpyro.sample(name, dist.Normal().expand(shape))


def model():
    input_rate = numpyro.sample("input_rate", dist.Gamma(0.5, inputs))
    rates = jnp.concatenate([jnp.array([0.5]), jnp.full(inputs, input_rate)])
    first = scale("first_precisions", rates)[:, None] * normals("first", inputs + 1, units)
    bias = scale("bias_precision", 0.5) * normals("bias")
    second = scale("second_precision", 0.5 / units) * normals("second", units)
    numpyro.deterministic("prediction", bias + jnp.tanh(new_x @ first) @ second)
    numpyro.sample("y", dist.Normal(bias + jnp.tanh(x @ first) @ second, scale("noise_precision", 0.002)), obs=y)


sampler = numpyro.infer.MCMC(
    numpyro.infer.NUTS(model), num_warmup=1000, num_samples=1000, num_chains=4,
    chain_method="sequential", progress_bar=False,
)
started = time.process_time()
sampler.run(jax.random.PRNGKey(seed))
predictions = np.asarray(sampler.get_samples()["prediction"])
print(time.process_time() - started)
np.savetxt(f"{folder}/predictions.txt", predictions)
