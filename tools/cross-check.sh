#!/usr/bin/env bash
# Builds the core without R, and checks its kernels, optimisers and random streams: for Windows under Wine, for 64-bit
# ARM under qemu, or for this machine.
# Usage: bash tools/cross-check.sh windows|arm|native
# On Debian, windows needs g++-mingw-w64-x86-64-posix, wine and wine64; arm needs
# g++-aarch64-linux-gnu and qemu-user. Both take Boost and Eigen from R's packages.
set -euo pipefail
cd "$(dirname "$0")/.."
case "${1:-}" in
  windows) compiler=x86_64-w64-mingw32-g++-posix runner=wine ;;
  arm) compiler=aarch64-linux-gnu-g++ runner=qemu-aarch64 ;;
  native) compiler=g++ runner=env ;;
  *) echo "Give windows, arm or native."; exit 2 ;;
esac
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git ls-files -z src tools/cross-check | xargs -0 cp --parents -t "$scratch"
cd "$scratch"

# Links keep the host's other headers out of the search. Debian's BH stands for the system's Boost.
mkdir include
ln -s "$(Rscript -e 'cat(system.file("include/Eigen", package = "RcppEigen", mustWork = TRUE))')" include/Eigen
boost=$(Rscript -e 'cat(system.file("include/boost", package = "BH"))')
ln -s "${boost:-/usr/include/boost}" include/boost

# The package's own objects and flags, less the bindings.
make -s -C src -f Makevars -f - check.exe CXX="$compiler" -j"${JOBS:-$(nproc)}" <<'EOF'
CXXFLAGS = -std=c++17 -O2 -Wall -Wextra -Wno-psabi -Werror -isystem ../include $(PKG_CPPFLAGS) $(PKG_CXXFLAGS)
check.exe: $(filter-out RcppExports.o r_%,$(OBJECTS)) ../tools/cross-check/check_kernels.o
	$(CXX) -static $^ $(PKG_LIBS) -o $@
EOF
export WINEPREFIX="$scratch/wine" WINEDEBUG=-all
"$runner" src/check.exe
if [ "$1" = windows ]; then wineserver --wait; fi
