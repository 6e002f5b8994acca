# shellcheck shell=bash
# The steps of scripts/test, some of which scripts/lint also runs. Source it
# after setup.sh.

# Set by --full.
is_full=

install_test_tools() {
  install_packages clang-format-22 clang-tidy-22 graphviz libclang-rt-22-dev python3-dev \
    python3-venv qemu-user shellcheck
}

install_test_packages() {
  install_test_tools
  pip_install -r scripts/requirements/test.txt
}

# test_wheel.py also tries them on Pythons that run under an old C library.
make_test_wheels() {
  conda_env python3.11 'python 3.11.*' pip
  if [[ $is_full ]]; then
    conda_env python-newest 'python >=3.12' pip
    build_all_wheels checked
  else
    build_wheel checked
  fi
  install_wheel
}

run_clang_format() {
  find cmake examples include lib python test tools \
    \( -name '*.h' -o -name '*.cpp' -o -name '*.c' \) -exec clang-format-22 "$@" {} +
}

check_style() {
  step "Formatting, ruff, shellcheck and mypy"
  run_clang_format --dry-run --Werror
  .venv/bin/ruff format --check
  .venv/bin/ruff check
  shellcheck --external-sources .ci/run scripts/{aarch64,bench,demo,fuzz,gpu-bundle,lint,test,wheel,*.sh}
  .venv/bin/mypy
}

check_lit() {
  step "lit tests"
  LIT_OPTS=${*@Q} ctest --preset default --tests-regex '^lit$'
}

check_unit() {
  step "Unit tests"
  ctest --preset default --exclude-regex '^lit$' "$@"
}

check_reference() {
  step "The generated reference"
  diff --recursive --unified docs/reference build/docs
}

# Each core runs a test, so idle threads of PyTorch must not spin.
run_pytest() {
  OMP_WAIT_POLICY=passive PYTHONPATH=$PWD/test/python/startup \
    .venv/bin/pytest --numprocesses auto --dist worksteal "$@"
}

check_python() {
  step "The tools and the Python package"
  run_pytest --durations 10 "$@"
}

check_emulated() {
  step "The Python package on an emulated GPU"
  EDGEWISE_EMULATE_CUDA=1 EDGEWISE_TEST_DEVICE=cuda:0 run_pytest "$@"
}

build_sanitized() {
  build asan runtime-tests fuzz-arrays fuzz-graphs
  build tsan runtime-tests
}

check_sanitizers() {
  local preset
  for preset in asan tsan; do
    step "Unit tests, $preset"
    ctest --preset "$preset"
  done
  fuzz_readers build/asan -seed=1 -runs=20000
}

# Parsing MLIR's headers takes most of the time, so each library is linted as
# the one file that it is compiled as, and only if its object has changed. A few
# checks see nothing in an included file; --full has those too. Nor can the order
# of includes be told there, but clang-format checks that as well.
check_tidy() {
  step "clang-tidy"
  if [[ $is_full ]]; then
    cmake --preset by-file --log-level=ERROR -DEDGEWISE_BUILD_PYTHON=ON \
      -DPython_EXECUTABLE="$PWD/.venv/bin/python" >/dev/null
    cmake --build --preset by-file --target edgewise-headers EdgewisePrecompiled
    run-clang-tidy-22 -quiet -p build/by-file -j "$(nproc)" "^$PWD/(lib|python|test|tools)/"
    return
  fi
  local file
  # shellcheck disable=SC2016
  find build/{lib,python,test,tools} -name 'unity_*.cxx' -not -path '*/nanobind-*' |
    while read -r file; do
      [[ $file.linted -nt $file.o && $file.linted -nt .clang-tidy ]] || echo "$file"
    done |
    xargs --no-run-if-empty --max-args=1 --max-procs="$(nproc)" \
      sh -c 'clang-tidy-22 -quiet -p build -checks=-llvm-include-order "$0" && touch "$0.linted"'
}
