"""Builds the Cython kernels against the stable ABI. Everything else is in pyproject.toml."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_namespace_packages, setup

PACKAGE = "orangecontrib.clickstream"
KERNELS = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )
    for source in sorted(Path("orangecontrib").rglob("*.pyx"))
]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
}

setup(
    packages=[*find_namespace_packages(include=[f"{PACKAGE}*"], exclude=["*.__pycache__"]), f"{PACKAGE}.tutorials"],
    package_dir={"orangecontrib": "orangecontrib", f"{PACKAGE}.tutorials": "tutorials"},
    ext_modules=cythonize(KERNELS, compiler_directives=DIRECTIVES, include_path=["."]),
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
