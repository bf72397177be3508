#!/usr/bin/env bash
# Builds the package with GCC's sanitizers into a temporary library, and runs tests on it.
# Usage: bash tools/sanitize.sh address|thread [pattern of test file names]
set -euo pipefail
cd "$(dirname "$0")/.."
case "${1:-}" in
  address) flags="-fsanitize=address,undefined -fno-sanitize-recover=all" runtime=asan pattern="${2:-.}" ;;
  thread) flags="-fsanitize=thread" runtime=tsan pattern="${2:-predict|contributions|continue|compare|retrain|prune|missing|groups|many-rows}" ;;
  *) echo "Give address or thread."; exit 2 ;;
esac
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/source" "$scratch/library"
git ls-files -z | xargs -0 cp --parents -t "$scratch/source"
printf 'CXX17FLAGS = -O1 -g1 %s\nLDFLAGS += %s\n' "$flags" "$flags" >"$scratch/Makevars"
R_MAKEVARS_USER="$scratch/Makevars" MAKEFLAGS="-j$(nproc)" \
  R CMD INSTALL --no-test-load -l "$scratch/library" "$scratch/source"

# R itself is not instrumented, so the runtime is loaded first, and into R alone, not its shell script.
# ThreadSanitizer also needs a fixed address space.
R_LIBS="$scratch/library:${R_LIBS:-}" ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=halt_on_error=1 \
  setarch -R R CMD env LD_PRELOAD="$(g++ -print-file-name="lib$runtime.so") $(g++ -print-file-name=libstdc++.so)" \
  "$(R RHOME)/bin/exec/R" --no-echo --no-restore <<EOF
testthat::test_dir("tests/testthat", "$pattern", "check", package = "bayesmlp", load_package = "installed")
EOF
