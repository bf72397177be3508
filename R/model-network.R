# The architecture, as plain data, and what each place in the flat weight vector holds.

activations <- c("tanh", "logistic", "softplus", "relu", "identity")

# As dials and keras name them.
activation_aliases <- c(sigmoid = "logistic", linear = "identity")

network_shape <- function(inputs, hidden, outputs, family, activation, skip) {
  if (length(hidden) == 0 || !is_whole(hidden, if (length(hidden) == 1) 0 else 1)) {
    refuse("{.arg hidden} must give each layer's units, such as 50 or c(20, 8), or be 0 for none.")
  }
  if (length(hidden) > 100) refuse("{.arg hidden} has {length(hidden)} layers; the limit is 100.")
  hidden <- as.integer(hidden[hidden > 0])
  if (rlang::is_string(activation, names(activation_aliases))) activation <- activation_aliases[[activation]]
  shape <- list(
    inputs = inputs, hidden = hidden, outputs = outputs, family = family,
    activation = check_choice(activation, activations), skip = check_flag(skip) && length(hidden) > 0
  )
  # The engine keeps a few vectors for each weight, and counts them in 32 bits.
  size <- parameter_count(shape)
  if (size > 1e8) refuse("A network of {size} weights is too large; the limit is 100 million.")
  check_memory(32 * size, paste("A network of", size, "weights"), "Use fewer `hidden` units")
  shape
}

parameter_count <- function(network) {
  sizes <- as.numeric(c(network$inputs, network$hidden, network$outputs))
  sum((sizes[-length(sizes)] + 1) * sizes[-1]) + network$skip * sizes[1] * network$outputs
}

# A row per weight: the `layer` and unit that it leads `to`, the unit it comes `from` (0 for a
# bias), its `kind`, and how many weights of that kind reach the unit.
weight_table <- function(network) {
  sizes <- c(network$inputs, network$hidden, network$outputs)
  last <- length(sizes) - 1
  layers <- lapply(seq_len(last), function(layer) {
    counts <- c(1, sizes[layer], if (layer == last && network$skip) network$inputs else 0)
    kinds <- c(
      if (layer == last) "output_bias" else "hidden_bias",
      if (layer == 1) "input" else if (layer == last) "output" else "hidden",
      "skip"
    )
    data.frame(
      layer = layer, to = rep(seq_len(sizes[layer + 1]), each = sum(counts)),
      from = c(0, sequence(counts[-1])), kind = rep(kinds, counts), fan_in = rep(counts, counts)
    )
  })
  do.call(rbind, layers)
}

# Such as "b->h1", "age->h1" and "h1->y"; with several hidden layers, "h2.5" is unit 5 of layer 2.
weight_names <- function(network, inputs = paste0("i", seq_len(network$inputs)),
                         outputs = paste0("o", seq_len(network$outputs))) {
  weights <- weight_table(network)
  depth <- length(network$hidden)
  unit_names <- function(layer, unit) {
    labels <- paste0("h", if (depth > 1) paste0(layer, "."), unit)
    labels[layer == 0] <- c("b", inputs)[unit[layer == 0] + 1]
    labels[layer > depth] <- outputs[unit[layer > depth]]
    labels
  }
  source_layer <- ifelse(weights$kind %in% c("hidden", "output"), weights$layer - 1, 0)
  paste0(unit_names(source_layer, weights$from), "->", unit_names(weights$layer, weights$to))
}

format_network <- function(network) {
  paste0(
    cli::pluralize("{network$inputs} input{?s}, "),
    if (length(network$hidden) == 0) "no hidden layer" else
      paste(paste(network$hidden, collapse = " and "), network$activation, "units"),
    cli::pluralize(", {network$outputs} output{?s}"),
    if (network$skip) ", skip connections", ", ", parameter_count(network), " weights"
  )
}

check_hessian_memory <- function(network, copies = 2) {
  size <- parameter_count(network)
  check_memory(copies * size^2, sprintf("The Hessian of %.0f weights", size), "Use fewer `hidden` units")
}

hessian_types <- c("exact", "outer_product", "finite_difference")

# From here a descent on batches of rows is the quicker way to the posterior, whatever the network.
many_rows <- 4000
