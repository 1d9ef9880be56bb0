#!/usr/bin/env bash
# Installs the last commit in each supported way, into fresh environments outside the checkout.
#   installs.sh [PYTHON...]   by default python3.11 and python3.13; the first builds the wheel
#   WAYS         a subset of: sdist wheel git plain editable oldest
#   PYTEST_ARGS  narrows the tests that plain, editable and oldest run
set -euo pipefail
(($#)) || set -- python3.11 python3.13
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1 OPENBLAS_NUM_THREADS=1
unset PYTHONPATH
read -ra pytest_args <<<"${PYTEST_ARGS:-}"
bin=$work/env/bin

fresh() {
    cd "$work"
    rm -rf env clone
    git clone -q "$repository" clone
    "$1" -m venv env
}

install() { "$bin/pip" install -q --no-compile "$@"; }

abi() {
    "$1" -c 'import sys; print("cp%d%dt" % sys.version_info[:2] if "t" in sys.abiflags else "cp311-abi3")'
}

use() {
    cd "$work"
    "$bin/bocpd" --version
    "$bin/bocpd" bench --steps 2000 --repeats 1 >bench.txt 2>&1 || { cat bench.txt; return 1; }
    awk 'BEGIN { for (i = 0; i < 200; i++) print 9 * (i >= 120) + sin(i * i) }' >step.txt
    "$bin/bocpd" detect step.txt --format json --plot step.png >step.json
    "$bin/python" - <<'PYTHON'
import json
import sys
from importlib.resources import files

import bocpd

assert "t" not in sys.abiflags or not sys._is_gil_enabled(), "importing bocpd enabled the GIL"
assert [c["index"] for c in json.load(open("step.json"))["changepoints"]] == [120]
assert all((files(p) / "py.typed").is_file() for p in ("bocpd", "bocpd_kernels", "bocpd_reference"))
assert (files("bocpd_kernels") / "_native.pyi").is_file()
PYTHON
}

test_from_root() {
    cd "$work/clone"
    "$bin/pytest" -q "${pytest_args[@]}"
    "$bin/python" -m pytest -q "${pytest_args[@]}"
}

way_sdist() { install dist/*.tar.gz; }
way_git() { install "git+file://$work/clone"; }
way_plain() { install "./clone[test]"; test_from_root; }
way_editable() { install -e "./clone[test]"; test_from_root; }

# A free-threaded Python shares no wheel with the others, so the first one's may not fit.
way_wheel() {
    if [[ $(abi "$python") == "$(abi "$builder")" ]]; then
        install dist/*-"$(abi "$python")"-*.whl
    else
        "$bin/pip" wheel -q --no-deps -w env/wheel dist/*.tar.gz
        install env/wheel/*-"$(abi "$python")"-*.whl
    fi
}

# Each dependency at the lower bound that pyproject.toml declares.
way_oldest() {
    "$bin/python" -c 'import tomllib; t = tomllib.load(open("clone/pyproject.toml", "rb"))
print(*(d.replace(">=", "==") for d in t["project"]["dependencies"]), sep="\n")' >oldest.txt
    install -c oldest.txt "$(echo dist/*.whl)[test]"
    cd clone
    "$bin/pytest" -q "${pytest_args[@]}"
}

builder=$1
fresh "$builder"
install build
"$bin/python" -m build -o dist clone >build.log 2>&1 || { cat build.log; exit 1; }

for python; do
    for way in ${WAYS:-sdist wheel git plain editable oldest}; do
        [[ $way != oldest || $python == "$1" ]] || continue # old releases lack wheels for new Pythons
        echo "=== $way, $("$python" --version)"
        fresh "$python"
        "way_$way"
        use
    done
done
echo "Every install works."
