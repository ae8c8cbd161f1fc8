"""Lending our tracing packages to an agent's own virtualenv, without installing anything in it."""

import re
import shutil
import tempfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from evalkit.core.files import digest, writing
from evalkit.inside.frameworks import FRAMEWORKS

SDK = ("opentelemetry-api", "opentelemetry-sdk", "opentelemetry-semantic-conventions")


def lend_tracing(cache: Path, libraries: list[str]) -> dict[str, str]:
    """Two folders for `sys.path`: `sdk`, and `extras` with its dependencies and the instrumentors that we have."""
    wanted = [framework.package for framework in FRAMEWORKS if framework.package and framework.among(libraries)]
    packages = _with_dependencies([*SDK, *wanted])
    folder = cache / "tracing" / digest({name: package.version for name, package in packages.items()})
    if not folder.exists():
        with writing(folder), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            for name, package in packages.items():
                _copy(package, Path(scratch, "lent", "sdk" if name in SDK else "extras"))
            # Another kernel may have got there first, with the same files.
            with suppress(OSError):
                Path(scratch, "lent").rename(folder)
    return {part: str(folder / part) for part in ("sdk", "extras")}


def _with_dependencies(names: list[str]) -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    while names:
        name = names.pop()
        if name not in found:
            with suppress(metadata.PackageNotFoundError):
                found[name] = metadata.distribution(name)
                required = [line for line in found[name].requires or [] if "extra ==" not in line]
                names += [re.split(r"[^\w.-]", line)[0] for line in required]
    return found


def _copy(package: metadata.Distribution, folder: Path) -> None:
    # Compiled files suit only our version of Python. These packages all work without them.
    for file in package.files or []:
        if ".." not in file.parts and file.suffix not in (".pyc", ".so", ".pyd"):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file.locate(), folder / file)
