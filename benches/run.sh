#!/bin/sh
# Runs the benchmark in its own Python environment under target/, which it makes on first use.
# Arguments go to `python -m benches`; try --help. PYTHON names an interpreter to start from.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
home=$root/target/bench
wanted=$root/benches/requirements.txt

# Before 3.12, PyPI serves an older XGBoost and no hessboost.
make_environment() {
    for python in ${PYTHON:-} python3 python3.12 python3.13 python3.14; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
            "$python" -m venv --clear "$home/env"
            return
        fi
    done
    rm -rf "$home/env"
    for conda in micromamba mamba conda; do
        if command -v $conda >/dev/null; then
            $conda create -q -y -p "$home/env" -c conda-forge python=3.12 pip
            return
        fi
    done
    python3 -m venv "$home/uv"
    "$home/uv/bin/pip" install -q uv
    UV_PYTHON_INSTALL_DIR=$home/python "$home/uv/bin/uv" venv -q --seed --python 3.12 "$home/env"
}

if ! cat "$wanted" "$0" | cmp -s - "$home/installed.txt"; then
    echo "Installing the peers into $home/env" >&2
    mkdir -p "$home"
    make_environment
    "$home/env/bin/python" -m pip install -q --disable-pip-version-check -r "$wanted"
    # Its boosting runs on our scikit-learn, though it asks for an older one.
    "$home/env/bin/python" -m pip install -q --disable-pip-version-check --no-deps scikit-survival==0.28.0
    cat "$wanted" "$0" >"$home/installed.txt"
fi
PYTHONPATH=$root exec "$home/env/bin/python" -m benches "$@"
