# shellcheck shell=bash
# Set-up that the scripts share. Source it.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Lets ccache work with the precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros
# Packages are compiled when they are first imported, since most of their files never are.
unset PYTHONDONTWRITEBYTECODE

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
    # Debian's is built with PGO, which one from pyenv usually is not.
    /usr/bin/python3 -m venv .venv
  fi
  step "Installing into .venv, unless present: $*"
  .venv/bin/pip install --no-compile --quiet --disable-pip-version-check "$@" >&2
}

install_build_packages() {
  install_packages ccache clang-22 cmake g++ libgmock-dev libgtest-dev \
    libmetis-dev libmlir-22-dev libopenmpi-dev libzip-dev libzstd-dev lld-22 llvm-22-dev \
    llvm-22-tools mlir-22-tools ninja-build openmpi-bin pkg-config zlib1g-dev
}

# Configures a preset of CMakePresets.json and builds it: build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  install_build_packages
  step "Building the $preset preset"
  cmake --preset "$preset" --log-level=ERROR >/dev/null
  cmake --build --preset "$preset" ${1:+--target "$@"} >&2
}

# Unpacks Debian's libraries for AArch64 into build/debian-arm64/root, and leaves
# the system's own packages as they are.
unpack_arm64_libraries() {
  local folder=$PWD/build/debian-arm64 file
  [[ ! -f $folder/unpacked ]] || return 0
  step "Unpacking Debian's libraries for AArch64"
  mkdir -p "$folder"/{archives,lists}/partial
  touch "$folder/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::Cache="$folder" -o Dir::State="$folder" -o Dir::State::status="$folder/status"
    -o Debug::NoLocking=true -o APT::Sandbox::User=root)
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --download-only --no-install-recommends \
    libgmock-dev libmetis-dev libstdc++-12-dev libzip-dev zlib1g-dev >&2
  for file in "$folder"/archives/*.deb; do
    dpkg-deb --extract "$file" "$folder/root"
  done
  # An absolute link would lead out of the folder.
  find "$folder/root" -lname '/*' | while read -r file; do
    ln --symbolic --force --no-dereference --relative "$folder/root$(readlink "$file")" "$file"
  done
  touch "$folder/unpacked"
}

# Takes the runtime's GPU kernels from a build for this machine.
build_aarch64() {
  unpack_arm64_libraries
  build aarch64 edgewise-exec
}

# Makes build/conda/NAME hold packages of conda-forge: conda_env NAME SPEC...
conda_env() {
  local folder=build/conda/$1
  shift
  [[ ! -f $folder/specs || $(<"$folder/specs") != "$*" ]] || return 0
  pip_install -r scripts/requirements/wheel.txt
  step "Installing into $folder: $*"
  .venv/bin/python scripts/conda_env.py "$PWD/$folder" "$@"
  echo "$*" >"$folder/specs"
}

# Builds portable wheels in build/dist from the objects of a preset, for .venv's
# Python or for the given ones: build_wheel PRESET [PYTHON...]
build_wheel() {
  local preset=$1 python specs
  shift
  install_packages python3-dev
  pip_install -r scripts/requirements/wheel.txt
  mapfile -t specs < <(grep -v '^#' scripts/requirements/sysroot.txt)
  conda_env sysroot "${specs[@]}"
  build "$preset"
  rm -rf build/dist build/unrepaired
  for python in "${@:-.venv/bin/python}"; do
    step "Building the wheel for $("$python" --version)"
    "$python" -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
      -r scripts/requirements/build.txt >&2
    "$python" -m pip wheel --quiet --disable-pip-version-check --no-build-isolation \
      --no-deps --wheel-dir build/unrepaired \
      --config-settings={build-dir=build,cmake.args=--preset="$preset"} \
      --config-settings=cmake.define.EDGEWISE_{BUILD_TESTS=ON,PORTABLE_PREFIX="$PWD/build/conda/sysroot"} . >&2
  done
  PATH=$PWD/.venv/bin:$PATH auditwheel repair --only-plat --plat "manylinux_2_28_$(uname -m)" \
    --wheel-dir build/dist build/unrepaired/*.whl >&2
}

# One for Python 3.11, and one of the stable ABI for all later ones.
build_all_wheels() {
  conda_env python3.11 'python 3.11.*' pip
  conda_env python3.12 'python 3.12.*' pip
  build_wheel "$1" build/conda/python3.{11,12}/bin/python
}

install_wheel() {
  pip_install --force-reinstall --no-deps --no-index --find-links build/dist edgewise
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
