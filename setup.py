"""What pyproject.toml cannot say: the cffi extension, its abi3 tag, and three package roots."""

from setuptools import find_packages, setup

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
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
