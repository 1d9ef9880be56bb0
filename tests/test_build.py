"""What the build asks of each platform. tests/portability holds the real builds."""

import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from unittest.mock import Mock

import pytest
from trees import ROOT

SOURCE = ROOT / "c_kernels" / "src"
TARGET = "MACOSX_DEPLOYMENT_TARGET"


def run_setup(monkeypatch, system, environment, **config):
    """The options that setup.py gives to setuptools. It may change `environment`."""
    setuptools = Mock(find_packages=lambda *_, **__: [])
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "setuptools", setuptools)
        patch.setattr(sys, "platform", system)
        patch.setattr(os, "environ", environment)
        patch.setattr(sysconfig, "get_config_var", config.get)
        runpy.run_path(str(ROOT / "setup.py"))
    return setuptools.setup.call_args.kwargs["options"]


def test_only_a_python_with_a_gil_gets_the_stable_abi(monkeypatch):
    assert run_setup(monkeypatch, "linux", {}) == {"bdist_wheel": {"py_limited_api": "cp311"}}
    assert run_setup(monkeypatch, "linux", {}, Py_GIL_DISABLED=1) == {}


@pytest.mark.parametrize(
    ("asked", "pythons", "expected"),
    [
        (None, "10.9", "10.15"),
        ("10.13", "10.9", "10.15"),
        ("12.0", "10.9", "12.0"),
        (None, 14, None),
    ],
)
def test_macos_targets_a_version_with_aligned_alloc(asked, pythons, expected, monkeypatch):
    environment = {TARGET: asked} if asked else {}
    run_setup(monkeypatch, "darwin", environment, **{TARGET: pythons})
    assert environment.get(TARGET) == expected


LACKING = """
#include <string.h>
static const char *lacking;
#define __builtin_cpu_supports(feature) (strcmp(feature, lacking) != 0)
#include "dispatch.c"
int main(int count, char **words) { lacking = words[1]; return bocpd_level_count(); }
"""


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("cc"),
    reason="needs a compiler for x86-64 Linux",
)
def test_a_level_runs_only_with_every_feature_that_it_was_compiled_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lacking.c").write_text(LACKING)
    unused = "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"
    subprocess.run(["cc", *unused, f"-I{SOURCE}", "lacking.c", "-o", "lacking"], check=True)
    avx2, avx512 = (
        re.search('FEATURES "(.+)"', (SOURCE / "levels" / f"{level}.h").read_text())[1].split(",")
        for level in ("avx2", "avx512")
    )
    assert "avx512vl" in avx512  # GCC 15 emits it whether it is named or not
    for feature in *avx512, "nothing":
        levels = 1 if feature in avx2 else 2 if feature in avx512 else 3
        assert subprocess.call(["./lacking", feature]) == levels, feature
