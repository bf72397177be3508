// One tanh layer with known prior scales and noise, in the same order of weights as bayesmlp.
data {
  int cases;
  int inputs;
  int units;
  matrix[cases, inputs + 1] x;  // the first column holds ones
  vector[cases] y;
  vector[(inputs + 2) * units + 1] scales;
  real sigma;
}
parameters {
  matrix[inputs + 1, units] first;
  real bias;
  vector[units] second;
}
model {
  append_row(to_vector(first), append_row(bias, second)) ~ normal(0, scales);
  y ~ normal_id_glm(tanh(x * first), bias, second, sigma);
}
