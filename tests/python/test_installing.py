"""What users install works outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

CLEAN = {
    key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "RAMET_LIBRARY")
}


# As CMake would choose, so that ccache has the objects of the main build.
CLEAN.setdefault("CXX", "c++")


def run(*command, cwd, **env):
    done = subprocess.run(command, cwd=cwd, env=CLEAN | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_c_example_builds_against_an_installed_copy(cli, root, tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", Path(cli.program).parent, "--prefix", prefix, cwd=tmp_path)
    example = shutil.copytree(root / "examples" / "c", tmp_path / "example")
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=example)
    run("cmake", "--build", "build", cwd=example)
    assert "predicts 30.00" in run("build/example", cwd=example)

    libraries = next(prefix.glob("**/libramet.so.0")).parent
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "ramet",
        cwd=example,
        PKG_CONFIG_PATH=libraries / "pkgconfig",
    )
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Werror", "example.c", *flags.split(), cwd=example)
    assert "predicts 30.00" in run("./a.out", cwd=example, LD_LIBRARY_PATH=libraries)
    assert run(prefix / "bin" / "ramet", "--version", cwd=tmp_path).startswith("ramet ")
    symbols = run("nm", "-D", "--defined-only", "--just-symbols", "libramet.so.0", cwd=libraries)
    assert all(symbol.startswith("ramet_") for symbol in symbols.split())


def test_cpack_makes_a_debian_package(cli, tmp_path):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("this system has no Debian packaging tools")
    run("cpack", "--config", Path(cli.program).with_name("CPackConfig.cmake"), cwd=tmp_path)
    listing = run("dpkg", "--contents", next(tmp_path.glob("ramet_*.deb")), cwd=tmp_path)
    assert "usr/bin/ramet" in listing and "include/ramet/ramet.h" in listing


@pytest.fixture
def source(root, tmp_path):
    """A repository of its own, with the files as they are now."""
    copy = tmp_path / "source"
    shutil.copytree(
        root, copy, ignore=shutil.ignore_patterns(".*", "build", "build-*", "dist", "__pycache__")
    )
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "-m",
        "Copy",
        cwd=copy,
    )
    return copy


@pytest.mark.parametrize("way", ["folder", "sdist", "git"])
def test_pip_installs_the_package_and_the_command(source, root, tmp_path, way):
    python = sys.executable
    what = {"folder": source, "git": f"git+file://{source}"}.get(way)
    if way == "sdist":
        run(python, "-m", "build", "--sdist", "--no-isolation", cwd=source)
        what = shutil.move(next(source.glob("dist/ramet-*.tar.gz")), tmp_path)
    target = tmp_path / "site"
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-build-isolation",
        "--no-deps",
        "--target",
        target,
        what,
        cwd=tmp_path,
    )
    shutil.rmtree(source)

    for program in (target / "bin" / "ramet", target / "ramet" / "libramet.so"):
        needed = run("ldd", program, cwd=tmp_path)
        assert not any(name in needed for name in ("mpi", "OpenCL", "gomp"))
    (tmp_path / "no-drivers").mkdir()
    script = f"""
import numpy, ramet
assert ramet.__file__.startswith({str(target)!r}) and not ramet.devices()
x = numpy.arange(100.0)[:, None]
print(*ramet.train({{}}, ramet.Dataset(x, x[:, 0] > 49), 100).predict([[0], [99]]))
"""
    shown = run(python, "-c", script, cwd=tmp_path, PYTHONPATH=target, OCL_ICD_VENDORS="no-drivers")
    np.testing.assert_allclose([float(word) for word in shown.split()], [0, 1], atol=1e-3)
    run(
        target / "bin" / "ramet",
        f"data={root}/examples/flights/test.csv",
        "num_trees=2",
        cwd=tmp_path,
    )
