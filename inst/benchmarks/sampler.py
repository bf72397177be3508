"""Samples network.stan's model with NumPyro's NUTS. Arguments: a folder of inputs, noise, draws."""
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist

folder, sigma, draws = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
x, y, scales = (jnp.asarray(np.loadtxt(f"{folder}/{name}.txt")) for name in ("x", "y", "scales"))
units = (len(scales) - 1) // (x.shape[1] + 1)


def model():
    weights = numpyro.sample("weights", dist.Normal(0, scales))
    first = weights[: -units - 1].reshape(units, -1)
    mean = weights[-units - 1] + jnp.tanh(x @ first.T) @ weights[-units:]
    numpyro.sample("y", dist.Normal(mean, sigma), obs=y)


sampler = numpyro.infer.MCMC(
    numpyro.infer.NUTS(model), num_warmup=draws, num_samples=draws, num_chains=4,
    chain_method="sequential", progress_bar=False,
)
started = time.process_time()
sampler.run(jax.random.PRNGKey(1))
weights = np.asarray(sampler.get_samples()["weights"])
print(time.process_time() - started)
np.savetxt(f"{folder}/weights.txt", weights)
