"""The licence of everything that the app bundles."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

_NOTICE = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)
_BUILD_TOOLS = {"altgraph", "macholib", "pefile", "pip"}  # PyInstaller's own loader is bundled.
_DEBIAN = Path("/usr/share")


def gather(folder: Path, binaries: Iterable[Path]) -> None:
    """Fill `folder` for this environment's packages, and for those of `binaries` that are the system's."""
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "models" / "aomtrack_models" / "CARD.md", folder / "MODELS.md")
    shutil.copy(Path(__file__).with_name("TERMS.md"), folder)
    for home in (sysconfig.get_path("stdlib"), sys.base_prefix):
        for text in Path(home).glob("LICENSE*"):
            shutil.copy(text, folder / "Python.txt")
    for package in metadata.distributions():
        if package.name.lower() not in _BUILD_TOOLS:
            _gather_package(package, folder / f"{package.name}-{package.version}")
    if shutil.which("dpkg-query"):
        _gather_debian([each for each in binaries if not each.is_relative_to(sys.prefix)], folder / "system")


def _gather_package(package: metadata.Distribution, folder: Path) -> None:
    """Its metadata names its licence and its source, even where it has no file of the licence."""
    folder.mkdir(exist_ok=True)
    (folder / "METADATA").write_text(package.read_text("METADATA") or "", "utf-8")
    for file in package.files or ():
        is_notice = _NOTICE.search(file.name) or "licenses" in file.parts
        if is_notice and file.suffix not in (".py", ".pyc", ".pyi"):
            shutil.copy(str(file.locate()), folder / "-".join(file.parts[1:]))


def _gather_debian(binaries: list[Path], folder: Path) -> None:
    """Debian's notices refer to the common licences, so those go too."""
    shutil.copytree(_DEBIAN / "common-licenses", folder / "common-licenses")
    patterns = [f"*/{binary.name}" for binary in binaries]
    owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    for package in {line.partition(":")[0] for line in owners.splitlines()}:
        if (notice := _DEBIAN / "doc" / package / "copyright").exists():
            shutil.copy(notice, folder / f"{package}.txt")
