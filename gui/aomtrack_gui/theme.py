"""The dark look: its colours, palette and style sheet."""

from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

BACKDROP = "#0b0d10"
PANEL = "#15181d"
RAISED = "#21262e"
LINE = "#333a45"
TEXT = "#e8ebef"
MUTED = "#98a2b0"
DISABLED = "#566070"
# From Okabe and Ito's colour-blind-safe palette.
ACCENT = "#56b4e9"
GOOD = "#2fc79b"
WARNING = "#e69f00"
BAD = "#f0642d"
PINK = "#cc79a7"
YELLOW = "#f0e442"
TIMELINE = "#3a7ca5"

_STYLE_SHEET = f"""
QMainWindow::separator {{ background: {BACKDROP}; width: 3px; height: 3px; }}
QMenuBar {{ background: {PANEL}; }}
QMenuBar::item:selected {{ background: {LINE}; }}
QToolBar {{ background: {PANEL}; border: 0; spacing: 3px; padding: 3px 6px; }}
QToolBar::separator {{ background: {LINE}; width: 1px; margin: 5px; }}
QToolButton {{ border: 0; border-radius: 5px; padding: 5px 7px; }}
QToolButton:hover {{ background: {RAISED}; }}
QToolButton:checked {{ background: {LINE}; color: {ACCENT}; }}
QToolButton#chooser {{ background: {RAISED}; padding-right: 18px; }}
QToolButton#chooser:hover {{ background: {LINE}; }}
QToolButton#chooser::menu-indicator {{ subcontrol-position: right center; right: 5px; }}
QToolButton#primary:enabled {{ background: {ACCENT}; color: {BACKDROP}; }}
QToolButton#qt_toolbar_ext_button {{ padding: 0; }}
QPushButton {{ background: {LINE}; border: 1px solid {LINE}; border-radius: 5px; padding: 5px 14px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {ACCENT}; }}
QPushButton:disabled {{ background: {RAISED}; border-color: {RAISED}; }}
QDockWidget {{ color: {MUTED}; font-size: 9pt; }}
QDockWidget::title {{ background: {PANEL}; padding: 3px 8px; }}
QTabBar::tab {{ background: {PANEL}; color: {MUTED}; padding: 5px 9px; border: 0; font-size: 9pt; }}
QTabBar::tab:selected {{ background: {RAISED}; color: {ACCENT}; }}
QProgressBar {{ background: {RAISED}; border: 0; border-radius: 3px; text-align: center; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 3px; }}
QSlider::groove:horizontal {{ background: {LINE}; height: 4px; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {ACCENT}; width: 12px; margin: -4px 0; border-radius: 6px; }}
QSlider::handle:disabled {{ background: {DISABLED}; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {DISABLED}; border-radius: 2px; }}
QToolTip {{ background: {RAISED}; color: {TEXT}; border: 1px solid {LINE}; padding: 4px; }}
#notice {{ background: {PANEL}; border: 1px solid {LINE}; border-radius: 10px; }}
#muted {{ color: {MUTED}; }}
"""


def translucent(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def apply(app: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(RAISED), QColor(PANEL))
    for part, colour in {
        role.Base: RAISED,
        role.AlternateBase: PANEL,
        role.Highlight: ACCENT,
        role.Link: ACCENT,
        role.HighlightedText: BACKDROP,
        role.PlaceholderText: MUTED,
    }.items():
        palette.setColor(part, QColor(colour))
    for part in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(part, QColor(TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(DISABLED))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(_STYLE_SHEET)
