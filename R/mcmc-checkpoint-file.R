# A checkpoint's file: a signature, the MD5 sum of the rest in hexadecimal, and a serialised list.

checkpoint_signature <- "bayesmlp checkpoint 1\n"

checkpoint_advice <- "It was left as it is. To start afresh, delete it or give another path."

# The `path`, and what is `saved` there, if anything.
open_checkpoint <- function(path) {
  if (dir.exists(path)) refuse("The checkpoint must be a file, but {.file {path}} is a folder.")
  if (!dir.exists(dirname(path))) refuse("The checkpoint's folder, {.file {dirname(path)}}, does not exist.")
  list(path = path, saved = if (file.exists(path)) read_checkpoint(path))
}

read_checkpoint <- function(path) {
  connection <- checkpoint_access(file(path, "rb", raw = TRUE), "read", path)
  on.exit(close(connection))
  signature <- charToRaw(checkpoint_signature)
  if (!identical(readBin(connection, "raw", length(signature)), signature)) {
    refuse(c("{.file {path}} is not a checkpoint of bayesmlp, or is damaged.", i = checkpoint_advice))
  }
  sum <- readBin(connection, "raw", 32)
  bytes <- readBin(connection, "raw", file.size(path))
  if (length(bytes) == 0 || !identical(sum, charToRaw(cli::hash_raw_md5(bytes)))) {
    refuse(c("The checkpoint {.file {path}} is damaged.", i = checkpoint_advice))
  }
  unserialize(bytes)
}

# Renaming is atomic, so a kill at any moment leaves the old file or the new one.
write_checkpoint <- function(contents, path) {
  bytes <- serialize(contents, NULL, xdr = FALSE)
  partial <- paste0(path, ".partial")
  on.exit(unlink(path.expand(partial), expand = FALSE))
  checkpoint_access(verb = "written", path = path, {
    write_parts(partial, charToRaw(paste0(checkpoint_signature, cli::hash_raw_md5(bytes))), bytes)
    if (!file.rename(partial, path)) warning("The new file could not take the place of the old one.")
  })
}

write_parts <- function(path, ...) {
  connection <- file(path, "wb")
  on.exit(close(connection))
  for (part in list(...)) writeBin(part, connection)
}

# R only warns of a full disk or a failed renaming.
checkpoint_access <- function(action, verb, path) {
  result <- tryCatch(action, warning = identity, error = identity)
  if (inherits(result, "condition")) {
    refuse(c("The checkpoint {.file {path}} could not be {verb}.", x = "{conditionMessage(result)}"))
  }
  result
}
