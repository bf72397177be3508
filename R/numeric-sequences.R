# Choices that are spread out, and the same in every call.

# Runs `code` on a random stream that is apart from the user's, and the same for every call.
with_fixed_stream <- function(code) {
  withr::with_seed(
    1, code, .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion", .rng_sample_kind = "Rejection"
  )
}

# Points of (0, 1) that are evenly spread, and of which neighbours lie far apart.
golden_sequence <- function(count) {
  (seq_len(count) * (sqrt(5) - 1) / 2) %% 1
}

# Up to `count` of the `values`, in an order that owes nothing to theirs.
scrambled_sample <- function(values, count) {
  utils::head(values[order(golden_sequence(length(values)))], count)
}

# Up to `count` places from 1 to `size`, at even distances.
evenly_spaced <- function(size, count) {
  round(seq(1, size, length.out = min(size, count)))
}
