# PyInstaller's recipe. It runs in the work folder that `python -m aomtrack_package` has prepared.
import re
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from aomtrack_package import licences
from aomtrack_package.baseline import SHIPPED_KERNELS

OURS = ["aomtrack", "aomtrack_cli", "aomtrack_gui", "aomtrack_models"]
# Libraries import these for features that we never use.
UNUSED_MODULES = ["jax", "optax", "matplotlib", "pandas", "tkinter", "setuptools"]
UNUSED_MODULES += ["plotly.express", "plotly.figure_factory", "plotly.validators", "plotly.graph_objs"]
# The Qt plug-ins that are kept: windows, input methods, file dialogs and sound.
QT_PLUGINS = r"platforms/(lib)?q(xcb|wayland|offscreen|windows|cocoa)|wayland-(shell|decoration)|styles/"
QT_PLUGINS += r"|platforminputcontexts/|platformthemes/libqxdg|multimedia/"
ICON = "aomtrack.png"
work, root = Path.cwd(), Path(SPECPATH).parents[1]
wheel = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["tool"]["hatch"]["build"]["targets"]["wheel"]
manual = [
    (str(root / page), place if (root / page).is_dir() else str(Path(place).parent))
    for page, place in wheel["force-include"].items()
]


def is_used(entry):
    name = Path(entry[0]).as_posix()
    if "/Qt6/plugins/" in name:
        return bool(re.search(QT_PLUGINS, name))
    return not re.search(r"/Qt6/translations/|cv2/data/|opengl32sw|^plotly/(?!package_data/plotly.min.js)", name)


def without_orphans(binaries):
    """Drop the Linux libraries, such as GTK, that only the plug-ins which were left out had needed."""
    optional = {
        Path(name).name: source
        for name, source, _ in binaries
        if re.fullmatch(r"(PyQt6/Qt6/lib/)?lib(?!python)[^/]*\.so[.\d]*", name)
    }
    needed = [source for name, source, _ in binaries if Path(name).name not in optional]
    for source in needed:
        needed += [optional.pop(name) for name, _ in get_imports(source) if name in optional]
    return [entry for entry in binaries if Path(entry[0]).name not in optional], optional


analysis = Analysis(
    [str(Path(SPECPATH) / "launcher.py")],
    # Several of ours are imported by name, and so are parts of these two libraries.
    hiddenimports=[name for each in (*OURS, "psygnal", "wakepy") for name in collect_submodules(each)],
    datas=[
        *(entry for each in OURS for entry in collect_data_files(each)),
        *(entry for each in ("aomtrack", "numba", "psygnal", "wakepy") for entry in copy_metadata(each)),
        *manual,
        (str(work / SHIPPED_KERNELS), SHIPPED_KERNELS),
    ],
    excludes=UNUSED_MODULES,
    module_collection_mode=dict.fromkeys(["aomtrack", "aomtrack_gui"], "pyz+py"),  # The kernel cache reads the sources.
)
analysis.binaries, orphans = without_orphans(list(filter(is_used, analysis.binaries)))
# The links to the libraries are among the data.
analysis.datas = [entry for entry in analysis.datas if is_used(entry) and entry[0] not in orphans]
licences.gather(work / "licences", [Path(source) for _, source, _ in analysis.binaries])
code = PYZ(analysis.pure)


def program(name, console):
    icon = None if sys.platform == "linux" else str(work / ICON)
    return EXE(code, analysis.scripts, name=name, console=console, icon=icon, exclude_binaries=True)


# On Windows and macOS, a program has either a console or none. The first is the one to double-click.
programs = [] if sys.platform == "linux" else [program("aomtrack-window", console=False)]
folder = COLLECT(*programs, program("aomtrack", console=True), analysis.binaries, analysis.datas, name="aomtrack")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="aomtrack.app",
        icon=str(work / ICON),
        version=version("aomtrack"),
        info_plist={
            "CFBundleExecutable": "aomtrack-window",
            "LSBackgroundOnly": False,
            "NSCameraUsageDescription": (
                "aomtrack follows faces in the camera's picture. Nothing is recorded or sent unless you ask."
            ),
            "NSLocalNetworkUsageDescription": "aomtrack sends face movements to the apps that you choose.",
        },
    )
