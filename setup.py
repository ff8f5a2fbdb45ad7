"""Builds the Cython kernels, against the stable ABI, and the help pages. Everything else is in pyproject.toml."""

import os
import shutil
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_namespace_packages, setup
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist
from sphinx.cmd.build import build_main

PACKAGE = "orangecontrib.clickstream"
HELP = Path("orangecontrib/clickstream/help")
KERNELS = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
        extra_compile_args=[] if os.name == "nt" else ["-g0"],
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


def build_help() -> None:
    shutil.rmtree(HELP, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        if build_main(["--quiet", "--doctree-dir", scratch, "doc", str(HELP)]):
            raise SystemExit("The help pages did not build.")


class BuildWithHelp(build_py):
    def run(self) -> None:
        build_help()
        super().run()


class SourceWithHelp(sdist):
    def run(self) -> None:
        build_help()
        super().run()


FOLDERS = find_namespace_packages(include=[f"{PACKAGE}*"], exclude=["*.__pycache__", f"{PACKAGE}.help*"])

setup(
    packages=[*FOLDERS, f"{PACKAGE}.tutorials"],
    package_dir={"orangecontrib": "orangecontrib", f"{PACKAGE}.tutorials": "tutorials"},
    ext_modules=cythonize(KERNELS, compiler_directives=DIRECTIVES, include_path=["."]),
    cmdclass={"build_py": BuildWithHelp, "sdist": SourceWithHelp},
    options={"bdist_wheel": {"py_limited_api": "cp311"}, "build_ext": {"parallel": os.cpu_count()}},
)
