// One tanh layer under bayesmlp's prior_normal(), non-centred as the Stan User's Guide advises.
data {
  int cases;
  int inputs;
  int units;
  matrix[cases, inputs + 1] x;  // the first column holds ones
  vector[cases] y;
  int held_out;
  matrix[held_out, inputs + 1] new_x;
}
parameters {
  matrix[inputs + 1, units] first;
  real bias;
  vector[units] second;
  real<lower = 0> input_rate;
  vector<lower = 0>[inputs + 1] first_precisions;
  real<lower = 0> bias_precision;
  real<lower = 0> second_precision;
  real<lower = 0> noise_precision;
}
model {
  input_rate ~ gamma(0.5, inputs);
  first_precisions[1] ~ gamma(0.5, 0.5);
  first_precisions[2:] ~ gamma(0.5, input_rate);
  bias_precision ~ gamma(0.5, 0.5);
  second_precision ~ gamma(0.5, 0.5 / units);
  noise_precision ~ gamma(0.5, 0.002);
  to_vector(first) ~ std_normal();
  bias ~ std_normal();
  second ~ std_normal();
  y ~ normal_id_glm(tanh(x * diag_pre_multiply(inv_sqrt(first_precisions), first)),
                    bias / sqrt(bias_precision), second / sqrt(second_precision),
                    inv_sqrt(noise_precision));
}
generated quantities {
  vector[held_out] prediction = bias / sqrt(bias_precision) +
    tanh(new_x * diag_pre_multiply(inv_sqrt(first_precisions), first)) * second / sqrt(second_precision);
}
