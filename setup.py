"""Build the extensions.

Every .pyx file is translated once. A kernel is then compiled once per instruction set and
precision, as ``NAME_avx2_f32`` and so on; a line ``# precision: f32`` in it limits the precisions.

CYCLUST_DEBUG=1 adds bounds checks, AddressSanitizer and UBSan. CYCLUST_OPENMP=0 omits OpenMP.
"""

import os
import re
import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

DEBUG = os.environ.get("CYCLUST_DEBUG") == "1"
KERNELS = Path("cyclust/_core/kernels")
GENERATED = Path("build/debug" if DEBUG else "build/cython")
JOBS = os.cpu_count() or 1
# One wheel then serves Python 3.14 and later. The loops never touch Python, so they lose nothing.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
MSVC = sysconfig.get_platform().startswith("win")

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": DEBUG,
    "initializedcheck": DEBUG,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "autotestdict": False,
    "show_performance_hints": False,
}
INSTRUCTION_SETS = {"baseline": []}
if sysconfig.get_platform().endswith("x86_64"):
    INSTRUCTION_SETS["avx2"] = ["-mavx2", "-mfma"]
    INSTRUCTION_SETS["avx512"] = ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw", "-mfma"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=undefined"] if DEBUG else []


def optimization(name: str) -> list[str]:
    """Compiler flags for one module. None of them lets the compiler reorder a sum."""
    if MSVC:
        return []
    if DEBUG:
        return ["-O1", "-g", "-fno-omit-frame-pointer", "-fno-wrapv", *SANITIZERS]
    if "._core." not in name:
        return ["-O1", "-g0"]
    return ["-O3", "-g0", "-fno-wrapv", "-fno-math-errno", "-fno-trapping-math"]


def variants(kernel: Extension) -> list[Extension]:
    """One extension per instruction set and precision, all from the same generated C."""
    stem = kernel.name.rpartition(".")[2]
    limit = re.search(r"^# precision: (.+)", (KERNELS / f"{stem}.pyx").read_text("utf-8"), re.M)
    source = Path(kernel.sources[0])
    built = []
    for isa, flags in INSTRUCTION_SETS.items():
        for precision in limit[1].split() if limit else ["f32", "f64"]:
            name = f"{stem}_{isa}_{precision}"
            wrapper = source.with_name(f"{name}.c")
            if not wrapper.exists():
                wrapper.write_text(f'#define PyInit_{stem} PyInit_{name}\n#include "{stem}.c"\n')
            inline = "__forceinline" if MSVC else "inline __attribute__((always_inline))"
            built.append(
                Extension(
                    f"{kernel.name}_{isa}_{precision}",
                    [wrapper.as_posix()],
                    depends=[source.as_posix(), (KERNELS / "vector.h").as_posix()],
                    include_dirs=[KERNELS.as_posix()],
                    define_macros=[
                        (f"CYCLUST_{precision.upper()}", "1"),
                        ("CYTHON_INLINE", inline),
                    ],
                    extra_compile_args=[] if MSVC else [*flags, "-ffp-contract=fast"],
                )
            )
    return built


def headers_changed() -> bool:
    """Cython misses a dependency on ``from package cimport module``, so any header counts."""
    made = [path.stat().st_mtime for path in GENERATED.rglob("capi.c")]
    return any(
        path.stat().st_mtime > min(made, default=0) for path in Path("cyclust").rglob("*.pxd")
    )


def extensions() -> list[Extension]:
    modules = cythonize(
        "cyclust/**/*.pyx",
        build_dir=GENERATED.as_posix(),
        compiler_directives=DIRECTIVES,
        force=headers_changed(),
        quiet=True,
        nthreads=JOBS if sysconfig.get_platform().startswith("linux") else 0,
    )
    built = []
    for module in modules:
        built += variants(module) if "._core.kernels." in module.name else [module]
    for module in built:
        module.extra_compile_args = optimization(module.name) + module.extra_compile_args
        module.extra_link_args = list(SANITIZERS)
        if STABLE_ABI:
            module.py_limited_api = True
            module.define_macros = [*module.define_macros, ("Py_LIMITED_API", "0x030E0000")]
    return built


class BuildExtensions(build_ext):
    """Compile in parallel, with OpenMP where the compiler has it."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or JOBS

    def get_source_files(self) -> list[str]:
        """What the source distribution holds: the sources, not the C made from them."""
        kinds = ".pyx", ".pxd", ".h"
        return [path.as_posix() for path in Path("cyclust").rglob("*") if path.suffix in kinds]

    def build_extensions(self) -> None:
        threads = next(module for module in self.extensions if module.name.endswith(".threads"))
        compile_flags, link_flags = self.openmp_flags()
        threads.extra_compile_args += compile_flags
        threads.extra_link_args += link_flags
        super().build_extensions()

    def openmp_flags(self) -> tuple[list[str], list[str]]:
        if os.environ.get("CYCLUST_OPENMP") == "0":
            return [], []
        if MSVC:
            return ["/openmp"], []
        for flags in (["-fopenmp"], ["-fopenmp"]), (["-Xpreprocessor", "-fopenmp"], ["-lomp"]):
            if self.links(*flags):
                return flags
        self.warn("the compiler has no OpenMP: cyclust will use one thread")
        return [], []

    def links(self, compile_flags: list[str], link_flags: list[str]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint main(void) { return !omp_get_num_procs(); }\n")
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=compile_flags)
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=link_flags)
            except (CompileError, LinkError):
                return False
        return True


if __name__ == "__main__":  # Cython's worker processes import this file.
    setup(
        ext_modules=extensions(),
        cmdclass={"build_ext": BuildExtensions},
        options={"bdist_wheel": {"py_limited_api": "cp314"}} if STABLE_ABI else {},
    )
