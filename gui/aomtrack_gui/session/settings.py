"""What the app remembers between runs, in one versioned JSON file."""

import filecmp
import itertools
import json
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from aomtrack.calibration import Calibration
from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.files import safe_output
from aomtrack.outputs.streams import PROTOCOLS
from aomtrack.outputs.vmc import VmcShapes
from aomtrack.sources.camera import MAX_FPS, MIN_FPS
from aomtrack_gui.session.messages import listed
from aomtrack_gui.session.series import COLUMN_OF
from aomtrack_gui.session.value import Value

VERSION = 1
RECENT_COUNT = 10
MAX_FILE_BYTES = 1_000_000
_LOCK_TIMEOUT = 1.0
KEY_COLOURS = {"green": "#00ff00", "blue": "#0000ff", "magenta": "#ff00ff"}
"""For the output's background: OBS's presets."""
OUTPUT_CONTENTS = ("avatar", "overlay")
OUTPUT_SIZES = ("1280x720", "1920x1080", "720x720")


def default_path() -> Path:
    return platformdirs.user_config_path("aomtrack", appauthor=False) / "window.json"


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _matches(pattern: str) -> Callable[[object], bool]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII) is not None


def tracker_options(stored: dict[str, Any]) -> dict[str, Any]:
    """From the file's form to `TrackerConfig`'s. Only earlier releases kept a calibration there."""
    calibration = stored.get("calibration")
    return stored if calibration is None else stored | {"calibration": Calibration.from_dict(calibration)}


def _are_tracker_options(value: Any) -> bool:
    try:
        config = TrackerConfig(**tracker_options({**value}))
    except (AomtrackError, TypeError):
        return False
    files = (config.model, config.detector)
    return isinstance(config.thorough, bool) and all(each is None or _is_text(each) for each in files)


_IS_BASE64 = _matches(r"[\w+/=]*")
_CHECKS: dict[str, Callable[[Any], bool]] = {
    "resolution": _matches(r"|[1-9]\d{0,4}[x×][1-9]\d{0,4}"),
    "fps": lambda value: type(value) in (int, float) and (value == 0 or MIN_FPS <= value <= MAX_FPS),
    "recent": lambda value: isinstance(value, list) and all(map(_is_text, value)),
    "tracker": _are_tracker_options,
    "key_colour": _matches("|".join(KEY_COLOURS)),
    "output_content": _matches("|".join(OUTPUT_CONTENTS)),
    "output_size": _matches("|".join(OUTPUT_SIZES)),
    "plotted_column": lambda value: _is_text(value) and value in COLUMN_OF,
    "vmc_shapes": _matches("|".join(VmcShapes)),
    "geometry": _IS_BASE64,
    "layout": _IS_BASE64,
}


def _is_valid(name: str, value: object, default: object) -> bool:
    if name in _CHECKS:
        return _CHECKS[name](value)
    return _is_text(value) if isinstance(default, str) else type(value) is type(default)


class Settings:
    """Whether to record is never saved, and whether to stream only with `resume_streams`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.folder = path.parent
        self.points = Value(True)
        self.contours = Value(True)
        self.mesh = Value(False)
        self.head_mesh = Value(False)
        self.avatar_alone = Value(False)
        self.start_on_avatar = Value(False)
        """Whether the avatar alone was on show, in place of the picture."""
        self.key_colour = Value("green")
        self.labels = Value(True)
        self.axes = Value(False)
        self.gaze = Value(True)
        self.picture = Value(True)
        self.overlays = (
            self.points,
            self.contours,
            self.mesh,
            self.head_mesh,
            self.labels,
            self.axes,
            self.gaze,
            self.picture,
        )
        self.output_window = Value(False)
        self.output_content = Value(OUTPUT_CONTENTS[0])
        self.output_size = Value(OUTPUT_SIZES[0])
        self.plotted_column = Value("confidence")
        self.muted = Value(False)
        self.tracker: Value[dict[str, Any]] = Value({})
        """The fields of `TrackerConfig` that the user changed in the window."""
        self.mirror_live = Value(True)
        self.mirror_files = Value(False)
        self.loop = Value(False)
        self.camera = Value("")
        self.resolution = Value("")
        """As "1280x720", or empty for automatic."""
        self.fps: Value[float] = Value(0)
        """The camera's frame rate, or 0 for its fastest."""
        self.recent: Value[list[str]] = Value([])
        self.standby_clip = Value("")
        self.stage_display = Value("")
        self.save_folder = Value("")
        self.addresses = {protocol.name: Value(protocol.default_address) for protocol in PROTOCOLS}
        self.stream_mirrors = {protocol.name: Value(False) for protocol in PROTOCOLS if protocol.mirrors}
        self.resume_streams = Value(False)
        self.resumed = {protocol.name: Value(False) for protocol in PROTOCOLS}
        """Whether each is to be sent at the next start."""
        self.vmc_shapes = Value(VmcShapes.PRESETS.value)
        self.vmc_bones = Value(True)
        self.geometry = Value("")
        self.layout = Value("")
        self.load_error = ""
        """For the user: what was wrong with the file, and where its copy is."""
        self._may_overwrite = True
        fault = self._load()
        self._saved = self._stored()
        if fault:
            self.load_error = f"the settings file {fault}. {self._back_up()}"

    @property
    def camera_size(self) -> tuple[int, int] | None:
        width, _, height = self.resolution.value.partition("x")
        return (int(width), int(height)) if width else None

    def add_recent(self, location: str) -> None:
        others = [entry for entry in self.recent.value if entry != location]
        self.recent.set([location, *others][:RECENT_COUNT])

    def next_key_colour(self) -> None:
        names = list(KEY_COLOURS)
        self.key_colour.set(names[(names.index(self.key_colour.value) + 1) % len(names)])

    def reset(self) -> None:
        for setting in self._by_key().values():
            setting.set(setting.default)

    def save(self) -> None:
        """Raises AomtrackError if it fails, and then leaves the earlier file as it was.

        Another window may have saved since, so only what was changed in this one replaces what is there.
        """
        if not self._may_overwrite:
            raise AomtrackError(f"{self._path} could be neither loaded nor copied, so it is left as it is")
        now = self._stored()
        changed = {key: value for key, value in now.items() if value != self._saved[key]}
        with safe_output(self._path, force=True, wait=_LOCK_TIMEOUT) as partial:
            on_disk = Settings(self._path)
            stored = {"version": VERSION} | (now if on_disk.load_error else on_disk._stored() | changed)
            partial.write_text(json.dumps(stored, indent=1), encoding="utf-8")
        self._saved = now

    def _stored(self) -> dict[str, Any]:
        return {key: setting.value for key, setting in self._by_key().items()}

    def _by_key(self) -> dict[str, Value]:
        plain = {name: setting for name, setting in vars(self).items() if isinstance(setting, Value)}
        for kind, settings in (
            ("mirror", self.stream_mirrors),
            ("address", self.addresses),
            ("resumed", self.resumed),
        ):
            plain |= {f"{name.replace('-', '_')}_{kind}": each for name, each in settings.items()}
        return plain

    def _load(self) -> str:
        """Take every valid setting from the file. Returns what was wrong with it, if anything."""
        try:
            stored = self._read()
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except AomtrackError as fault:
            self.picture.set(False)  # The file may have said so.
            return f"{fault}, so the defaults are in use, with the picture hidden (Shift+P shows it)"
        settings, rejected = self._by_key(), []
        if stored.get("avatar_alone") is True:  # Earlier releases did not say which view was on show.
            stored.setdefault("start_on_avatar", True)
        for key, value in stored.items():
            if key in settings and _is_valid(key, value, settings[key].default):
                settings[key].set(value)
            else:
                rejected.append(repr(key[:30]))
        self.recent.set(self.recent.value[:RECENT_COUNT])
        self.resolution.set(self.resolution.value.replace("×", "x"))  # As the first release wrote it.
        return f"has unknown or invalid entries, which were ignored: {listed(rejected)}" if rejected else ""

    def _read(self) -> dict[str, Any]:
        try:
            if self._path.stat().st_size > MAX_FILE_BYTES:
                raise AomtrackError(f"is over the limit of {MAX_FILE_BYTES // 10**6} MB")
            stored = json.loads(self._path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            raise
        except OSError as error:
            raise AomtrackError(f"cannot be read ({error.strerror})") from error
        except (ValueError, RecursionError) as error:
            raise AomtrackError(f"is damaged ({error})") from error
        if not isinstance(stored, dict) or stored.pop("version", None) != VERSION:
            raise AomtrackError(f"is not of version {VERSION}")
        return stored

    def _back_up(self) -> str:
        """Copy the file, without replacing an earlier copy. Returns a sentence about the outcome."""
        try:
            for number in itertools.count(1):
                copy = self._path.with_suffix(f".backup-{number}.json")
                if not os.path.lexists(copy):
                    shutil.copy(self._path, copy)
                    break
                if filecmp.cmp(self._path, copy, shallow=False):
                    break
        except OSError:
            self._may_overwrite = False
            return f"No copy could be made, so {self._path} will not be overwritten."
        return f"A copy is in {copy}"
