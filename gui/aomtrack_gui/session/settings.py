"""What the app remembers between runs, in one versioned JSON file."""

import json
from contextlib import suppress
from pathlib import Path

import platformdirs

from aomtrack.outputs.streams import OPENTRACK_PORT, OSC_PORT
from aomtrack_gui.session.observable import Value

VERSION = 1
RECENT_COUNT = 10


def default_path() -> Path:
    return platformdirs.user_config_path("aomtrack", appauthor=False) / "window.json"


class Settings:
    """Whether to record or to stream is never among them: that is asked for afresh in each run."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.points = Value(True)
        self.contours = Value(True)
        self.mesh = Value(False)
        self.labels = Value(True)
        self.axes = Value(False)
        self.mirror_live = Value(True)
        self.mirror_files = Value(False)
        self.loop = Value(False)
        self.camera = Value("")
        self.resolution = Value("")
        self.recent: Value[list[str]] = Value([])
        self.standby_clip = Value("")
        self.stage_display = Value("")
        self.save_folder = Value("")
        self.osc_address = Value(f"127.0.0.1:{OSC_PORT}")
        self.opentrack_address = Value(f"127.0.0.1:{OPENTRACK_PORT}")
        self.geometry = Value("")
        self.layout = Value("")
        self._load()

    def remember(self, location: str) -> None:
        others = [entry for entry in self.recent.value if entry != location]
        self.recent.set([location, *others][:RECENT_COUNT])

    def reset(self) -> None:
        for setting in self._all().values():
            setting.set(setting.default)

    def save(self) -> None:
        """Raises OSError, and then leaves the earlier file as it was."""
        stored = {"version": VERSION} | {name: setting.value for name, setting in self._all().items()}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        partial = self._path.with_suffix(".partial.json")
        partial.write_text(json.dumps(stored, indent=1), encoding="utf-8")
        partial.replace(self._path)

    def _all(self) -> dict[str, Value]:
        return {name: setting for name, setting in vars(self).items() if isinstance(setting, Value)}

    def _load(self) -> None:
        """A file that is missing, damaged or of another version leaves the defaults."""
        stored = None
        with suppress(OSError, ValueError):
            stored = json.loads(self._path.read_bytes())
        if not isinstance(stored, dict) or stored.get("version") != VERSION:
            return
        for name, setting in self._all().items():
            if type(stored.get(name)) is type(setting.default):
                setting.set(stored[name])
        self.recent.set([entry for entry in self.recent.value if isinstance(entry, str)][:RECENT_COUNT])
