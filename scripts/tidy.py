"""scripts/tidy.py FILE...: runs clang-tidy on C++ sources, with the commands of the `build` folder.

Most of its time goes to the standard headers, so files are checked in batches that share them.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BATCH_FILES = 16
OPTIONS = "--quiet", "--config-file=.clang-tidy", "--header-filter=/(src|cli|compat|tests)/"


def flags_by_file() -> dict[Path, tuple[str, ...]]:
    kinds = "-D", "-I", "-isystem", "/usr/", "-std", "-fopenmp"
    commands = json.loads(Path("build/compile_commands.json").read_text())
    return {
        Path(entry["file"]): tuple(
            word for word in shlex.split(entry["command"])[1:] if word.startswith(kinds)
        )
        for entry in commands
    }


def private_names(path: Path) -> set[str]:
    """Roughly, those of its unnamed namespaces. Two files of a batch must not share one."""
    text = "".join(
        re.findall(r"^namespace \{$.*?^\}  // namespace$", path.read_text(), re.M | re.S)
    )
    declared = (
        r"^(?:(?:class|struct|enum class|using) (\w+)|(?=\w)[^(={\n]*?\b(\w+)(?:\[\])? ?[(={])"
    )
    return {kind or other for kind, other in re.findall(declared, text, re.M)} - {"namespace"}


def check(files: list[Path], flags: tuple[str, ...]) -> bool:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as batch:
        batch.writelines(f'#include "{path}"  // NOLINT\n' for path in files)
        batch.flush()
        command = ["clang-tidy", *OPTIONS, batch.name, "--", *flags, "-fno-caret-diagnostics"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if "clang-diagnostic-error" in done.stdout and len(files) > 1:  # they clash after all
        half = len(files) // 2
        return check(files[:half], flags) & check(files[half:], flags)
    print(done.stdout, done.stderr if done.returncode else "", sep="", end="", flush=True)
    return done.returncode == 0


def main() -> int:
    known = flags_by_file()
    usual = known[Path("src/model/model.cpp").resolve()]  # for files that this build leaves out
    batches: list[tuple[list[Path], tuple[str, ...], set[str]]] = []
    for path in (Path(name).resolve() for name in sys.argv[1:]):
        flags, names = known.get(path, usual), private_names(path)
        for files, own_flags, taken in batches:
            if (
                path in known
                and own_flags == flags
                and len(files) < BATCH_FILES
                and not names & taken
            ):
                files.append(path)
                taken |= names
                break
        else:
            batches.append(([path], flags, names))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda batch: check(*batch[:2]), batches))) else 1


if __name__ == "__main__":
    sys.exit(main())
