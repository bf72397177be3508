# Where an observation lies in its predictive distribution. A discrete or censored one covers a stretch of it,
# over which it is spread evenly (Czado, Gneiting and Held 2009).

# The probability of a value `from` the observed one upwards, and of one `beyond` it, each as rows x outputs x
# components of a marginalised mixture. NULL for classes that have no order.
observed_tails <- function(mixture, observed, definition) {
  if (!is.null(definition$tails)) {
    return(definition$tails(mixture, observed))
  }
  if (!is.null(definition$survival)) {
    beyond <- definition$survival(mixture, observed$targets)
    from <- if (definition$support == "count") definition$survival(mixture, observed$targets - 1) else beyond
    list(from = from, beyond = beyond)
  }
}

# rows x (outputs x levels): how much of each row lies in the central interval of each level.
covered_shares <- function(fit, rows, levels, cores) {
  definition <- family_definition(fit$family)
  over_blocks(fit, rows, function(mixture, block) {
    tails <- observed_tails(definition$marginalise(mixture), block$observed, definition)
    from <- c(average_components(tails$from))
    beyond <- c(average_components(tails$beyond))
    reached <- function(p) ifelse(from > beyond, pmin(pmax((p - beyond) / (from - beyond), 0), 1), p >= from)
    shares <- vapply(levels, function(level) reached((1 + level) / 2) - reached((1 - level) / 2), from)
    matrix(shares, nrow(block$frame))
  }, cores)
}
