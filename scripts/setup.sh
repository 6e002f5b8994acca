# shellcheck shell=bash
# Set-up that the scripts share. Source it.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Lets ccache work with the precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros

step() { printf '\n== %s\n' "$*" >&2; }

# Installs those of the given Debian packages that are missing.
install_packages() {
  local package missing=() sudo=()
  if ! command -v dpkg-query >/dev/null; then
    echo "error: the set-up needs Debian; elsewhere, see docs/development.md" >&2
    exit 1
  fi
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  step "Installing Debian packages: ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs Python packages into .venv, given as to `pip install`.
pip_install() {
  if [[ ! -x .venv/bin/pip ]]; then
    install_packages python3-venv
    python3 -m venv .venv
  fi
  step "Installing into .venv, unless present: $*"
  .venv/bin/pip install --quiet --disable-pip-version-check "$@" >&2
}

# Configures a preset of CMakePresets.json and builds it: build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  install_packages ccache clang-22 cmake g++ libgmock-dev libgtest-dev \
    libmetis-dev libmlir-22-dev libopenmpi-dev libzip-dev libzstd-dev lld-22 llvm-22-dev \
    llvm-22-tools mlir-22-tools ninja-build openmpi-bin pkg-config zlib1g-dev
  step "Building the $preset preset"
  cmake --preset "$preset" --log-level=ERROR >/dev/null
  cmake --build --preset "$preset" ${1:+--target "$@"} >&2
}

# Builds the wheel in build/dist from the objects of a preset: build_wheel PRESET
build_wheel() {
  install_packages python3-dev
  pip_install -r scripts/requirements/build.txt
  build "$1"
  step "Building the wheel"
  rm -rf build/dist
  .venv/bin/pip wheel --quiet --disable-pip-version-check --no-build-isolation \
    --no-deps --wheel-dir build/dist --config-settings build-dir=build \
    --config-settings cmake.define.EDGEWISE_BUILD_TESTS=ON . >&2
}

install_wheel() {
  build_wheel "$1"
  pip_install --force-reinstall --no-deps build/dist/*.whl
}

# Runs both fuzzers of a build at once: fuzz_readers FOLDER [FLAG...]
fuzz_readers() {
  local folder=$1 name job jobs=()
  shift
  step "Fuzzing the file readers"
  rm -rf "$folder/corpus"
  .venv/bin/python test/fuzz/seeds.py "$folder/corpus"
  for name in arrays graphs; do
    "$folder/bin/fuzz-$name" -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
      -artifact_prefix="$folder/" "$@" "$folder/corpus/$name" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do
    wait "$job"
  done
}
