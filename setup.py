"""What pyproject.toml cannot say: the cffi extension, its targets, and three package roots."""

import os
import sys
import sysconfig

from setuptools import find_packages, setup

# aligned_alloc came with macOS 10.15, and python.org's builds target older versions.
if sys.platform == "darwin":
    name = "MACOSX_DEPLOYMENT_TARGET"
    target = str(os.environ.get(name) or sysconfig.get_config_var(name) or 0)
    if tuple(map(int, target.split("."))) < (10, 15):
        os.environ[name] = "10.15"

# The stable ABI of Python 3.11 assumes the GIL.
free_threaded = sysconfig.get_config_var("Py_GIL_DISABLED")

setup(
    packages=[
        *find_packages(include=["bocpd", "bocpd.*"]),
        *find_packages("c_kernels"),
        *find_packages("reference"),
    ],
    package_dir={
        "bocpd": "bocpd",
        "bocpd_kernels": "c_kernels/bocpd_kernels",
        "bocpd_reference": "reference/bocpd_reference",
    },
    cffi_modules=["c_kernels/extension.py:builder"],
    options={} if free_threaded else {"bdist_wheel": {"py_limited_api": "cp311"}},
)
