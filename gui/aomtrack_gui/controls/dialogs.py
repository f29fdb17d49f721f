"""The questions that need a dialog. None blocks: the picture goes on behind it."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QFileDialog, QInputDialog, QWidget

from aomtrack.outputs import (
    BLURRED_LISTING,
    FILE_FORMATS,
    LABEL_FORMATS,
    PHOTO_FORMATS,
    TABLE_FORMATS,
    VIDEO_FORMATS,
)
from aomtrack.sources.names import IMAGE_SUFFIXES, VIDEO_SUFFIXES, is_url
from aomtrack_gui.controls.sharing import WhoIsClear, replace_report_box
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.streams import StreamSender

_CALIBRATION_FILTER = "Calibrations (*.json)"
_MODEL_FILTER = "Models (*.npz)"


def _filter(name: str, suffixes: Iterable[str]) -> str:
    return f"{name} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


_VIDEO_FILTERS = [_filter("Videos", VIDEO_SUFFIXES), "All files (*)"]
_MEDIA_FILTERS = [
    _filter("Videos and photos", VIDEO_SUFFIXES + IMAGE_SUFFIXES),
    _filter("Results, with their video", TABLE_FORMATS),
    "All files (*)",
]


class Dialogs:
    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session = window, session
        session.sources.video_needed.connect(
            lambda results: self._ask_for_file(
                f"Where is the video of {results.path.name}?",
                _VIDEO_FILTERS,
                lambda video: session.sources.open_results(results, video),
            )
        )

    def open_file(self) -> None:
        self._ask_for_file("Open a video or a photo", _MEDIA_FILTERS, self._session.sources.open)

    def open_folder(self) -> None:
        self._ask_for_folder("Open a folder of videos or photos", self._session.sources.open)

    def open_url(self) -> None:
        def open_it(url: str) -> None:
            if is_url(url):
                self._session.sources.open(url)
            else:
                self._session.messages.error("A stream's address starts with rtsp://, http:// or the like")

        self._ask_for_text(
            "Open a stream", "The address of a network camera (rtsp://… or http://…):", "", open_it
        )

    def choose_standby_clip(self) -> None:
        self._ask_for_file("Choose the standby clip", _VIDEO_FILTERS, self._session.settings.standby_clip.set)

    def choose_save_folder(self) -> None:
        self._ask_for_folder("Folder for recordings and snapshots", self._session.settings.save_folder.set)

    def load_model(self) -> None:
        self._ask_for_file("Load a model", [_MODEL_FILTER], self._session.setup.load_model)

    def load_detector(self) -> None:
        self._ask_for_file("Load a YuNet detector", ["ONNX (*.onnx)"], self._session.setup.load_detector)

    def load_calibration(self) -> None:
        self._ask_for_file("Load a calibration", [_CALIBRATION_FILTER], self._session.calibrator.load)

    def save_calibration(self) -> None:
        self._ask_where_to_save(
            "Save the calibration",
            "calibration",
            {_CALIBRATION_FILTER: ".json"},
            self._session.calibrator.save,
        )

    def save_personal_model(self) -> None:
        self._ask_where_to_save("Save my model", "me", {_MODEL_FILTER: ".npz"}, self._session.learning.save)

    def export(self) -> None:
        if (source := self._session.player.source.value) is None:
            return
        formats = {
            _filter(description, [suffix]): suffix
            for suffix, description in FILE_FORMATS.items()
            if source.stills or suffix not in LABEL_FORMATS
            if len(source.photos) == 1 or suffix not in PHOTO_FORMATS
        }
        stem = Path(str(self._session.player.location.value)).stem
        self._ask_where_to_save("Export", f"{stem}-tracked", formats, self._session.export.start)

    def export_folder(self) -> None:
        self._ask_for_folder(
            "The folder of results", lambda path: self._session.export.start_folder(Path(path))
        )

    def blur(self) -> None:
        source, people, export = (
            self._session.player.source.value,
            self._session.review.finished,
            self._session.export,
        )
        if source is None:
            return
        if source.stills and len(source.photos) > 1:
            self._ask_for_folder(
                "Folder for the blurred photos",
                lambda path: export.start(Path(path, BLURRED_LISTING), blur=True),
            )
            return
        stem = f"{Path(str(self._session.player.location.value)).stem}-blurred"
        formats = {
            _filter(suffix[1:].upper(), [suffix]): suffix
            for suffix in (PHOTO_FORMATS if source.stills else VIDEO_FORMATS)
        }

        def ask_where(clear: frozenset[str] = frozenset()) -> None:
            self._ask_where_to_save(
                "Blur faces", stem, formats, partial(export.start, blur=True, clear=clear)
            )

        if people and people.results.names:
            dialog = WhoIsClear(self._window, people.results.names.values())
            dialog.accepted.connect(lambda: ask_where(dialog.ticked))
            _open(dialog)
        else:
            ask_where()

    def report(self) -> None:
        start = self._session.export.start_report
        self._ask_for_folder("Folder for the report", lambda path: self._report_into(Path(path), start))

    def report_on_results(self) -> None:
        def report_on(results: str) -> None:
            self._report_into(
                Path(results, "report"), partial(self._session.export.start_study, Path(results))
            )

        self._ask_for_folder("The folder of results to report on", report_on)

    def toggle_stream(self, stream: StreamSender) -> None:
        if stream.sending.value:
            stream.stop()
        else:
            question = f"Send {stream.protocol.label} over UDP to HOST:PORT:"
            self._ask_for_text(
                f"Stream to {stream.protocol.label}", question, stream.address.value, stream.start
            )

    def _report_into(self, folder: Path, start: Callable[..., object]) -> None:
        from aomtrack.findings.report import report_paths

        if any(map(os.path.lexists, report_paths(folder, []))) or any(folder.glob("*.eaf")):
            _open(replace_report_box(self._window, folder, partial(start, folder, force=True)))
        else:
            start(folder)

    def _file_dialog(self, title: str) -> QFileDialog:
        recent = (Path(entry).parent for entry in self._session.settings.recent.value if not is_url(entry))
        dialog = QFileDialog(self._window, title, str(next(recent, Path.home())))
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        return dialog

    def _ask_for_file(self, title: str, filters: list[str], then: Callable[[str], object]) -> None:
        dialog = self._file_dialog(title)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setNameFilters(filters)
        dialog.fileSelected.connect(then)
        _open(dialog)

    def _ask_for_folder(self, title: str, then: Callable[[str], object]) -> None:
        dialog = self._file_dialog(title)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(then)
        _open(dialog)

    def _ask_where_to_save(
        self, title: str, stem: str, suffixes: dict[str, str], then: Callable[[Path], object]
    ) -> None:
        """The dialog adds the suffix itself, so that it asks about the very file that would be replaced."""
        dialog = self._file_dialog(title)
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails, False)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(list(suffixes))
        dialog.setDefaultSuffix(next(iter(suffixes.values())))
        dialog.selectFile(f"{stem}.{dialog.defaultSuffix()}")
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes.get(chosen, "")))
        dialog.fileSelected.connect(lambda path: then(Path(path)))
        _open(dialog)

    def _ask_for_text(self, title: str, question: str, answer: str, then: Callable[[str], object]) -> None:
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle(title)
        dialog.setLabelText(question)
        dialog.setTextValue(answer)
        dialog.textValueSelected.connect(lambda text: then(text.strip()))
        _open(dialog)


def _open(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
