#!/bin/sh
# Runs every test, with the GPU required.
set -eu
cd "$(dirname "$0")/.."

# Without a display, Mesa's layer for ordering devices prints an error that means nothing.
[ -n "${XDG_RUNTIME_DIR:-}${DISPLAY:-}" ] || export NODEVICE_SELECT=1

# The tests' own binary is used, as `cargo run` would build the dependencies again with other features.
cargo test --quiet --locked --no-run
default_adapter() { "${CARGO_TARGET_DIR:-target}/debug/dungeon" devices | grep -A1 ', the default'; }
if ! default_adapter >/dev/null; then
    echo "No GPU adapter was found. Mesa's software Vulkan driver (lavapipe) can stand in." >&2
    if ! command -v apt-get >/dev/null; then
        echo "Install it (Fedora: mesa-vulkan-drivers; Arch: vulkan-swrast) and run this again." >&2
        exit 1
    fi
    echo "Installing mesa-vulkan-drivers." >&2
    [ "$(id -u)" = 0 ] && as_root= || as_root=sudo
    $as_root apt-get update -qq
    $as_root apt-get install -qq --yes mesa-vulkan-drivers
fi
adapter=$(default_adapter)
echo "Testing on $adapter"

# Included, the GPU's tests fail without an adapter.
cargo test --quiet --locked -- --include-ignored

# The Python package is installed as a user would, in an environment of its own, but its dependencies are not optimised.
[ "${OS:-}" = Windows_NT ] && python=python scripts=Scripts || python=python3 scripts=bin
$python -m venv target/python-env
CARGO_TARGET_DIR="$PWD/target/python" MATURIN_PEP517_ARGS="--profile dev" \
    target/python-env/$scripts/pip install --quiet --disable-pip-version-check './python[test]'
target/python-env/$scripts/pytest --quiet -p no:cacheprovider python/tests

echo "All tests passed on $adapter"
