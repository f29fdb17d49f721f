"""Options that several commands share. Each command gives the default."""

import inspect
import math
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from aomtrack.calibration import Calibration
from aomtrack.config import FITTER_NAMES, TrackerConfig
from aomtrack.limits import MAX_FACES
from aomtrack.outputs.streams import PROTOCOLS, StreamProtocol, StreamRequest, parse_address
from aomtrack.outputs.vmc import VmcShapes

TRACKING = "Tracking"
DEFAULTS = TrackerConfig()
DEFAULT_FITTER = DEFAULTS.fitter


def _known_fitter(name: str) -> str:
    if name not in FITTER_NAMES:
        raise typer.BadParameter(f"{name!r} is not one of {', '.join(FITTER_NAMES)}")
    return name


def finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter(f"{value} is not a number that can be used")
    return value


def tracker_config(context: typer.Context) -> TrackerConfig:
    """From the command's options that are named after its fields. Those left out keep its defaults."""
    given = [field.name for field in fields(TrackerConfig) if context.params.get(field.name) is not None]
    options = {name: context.params[name] for name in given}
    if "calibration" in options:
        options["calibration"] = Calibration.load(options["calibration"])
    return TrackerConfig(**options)


def typed_options(context: typer.Context) -> list[str]:
    """The names of the options that the user gave, even at their default value."""
    sources = {name: context.get_parameter_source(name) for name in context.params}
    return [name for name, source in sources.items() if source and source.name == "COMMANDLINE"]


def with_stream_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command an option for each stream protocol, in place of its `**` parameter."""
    signature = inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]

    def add(name: str, kind: Any, default: object, **settings: Any) -> None:
        flag = name.replace("_", "-")
        flags = f"--{flag}/--no-{flag}" if kind == bool | None else f"--{flag}"
        option = typer.Option(flags, rich_help_panel="Streams", **settings)
        annotation = command.__annotations__[name] = Annotated[kind, option]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        )

    for protocol in PROTOCOLS:
        name, text = _parameter_name(protocol), f"{protocol.description}; usually to {protocol.port}."
        add(name, str | None, None, metavar="HOST:PORT", help=text)
        if protocol.mirrors:
            add(
                f"{name}_mirror",
                bool,
                False,
                help=f"Swap left and right in {protocol.label}, as a mirror does.",
            )
    shapes = "VRM's presets, which every avatar has, or ARKit's 52 shapes (perfect sync)."
    add("vmc_shapes", VmcShapes | None, None, help=shapes, show_default=VmcShapes.PRESETS.value)
    bones = "Turn the head and eyes too, or send the shapes alone."
    add("vmc_bones", bool | None, None, help=bones, show_default="vmc-bones")
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


def chosen_streams(context: typer.Context) -> tuple[StreamRequest, ...]:
    requests, shapes, bones = [], context.params["vmc_shapes"], context.params["vmc_bones"]
    if context.params["vmc"] is None and (shapes or bones is not None):
        raise typer.BadParameter("it needs --vmc", param_hint="--vmc-shapes" if shapes else "--vmc-bones")
    for protocol in PROTOCOLS:
        name = _parameter_name(protocol)
        address, mirror = context.params[name], context.params.get(f"{name}_mirror", False)
        if address is not None:
            parse_address(address, protocol.port)  # A mistake shows before anything slow is done.
            requests.append(StreamRequest(protocol, address, mirror, shapes and VmcShapes(shapes), bones))
        elif mirror:
            raise typer.BadParameter(f"it needs --{protocol.name}", param_hint=f"--{protocol.name}-mirror")
    return tuple(requests)


def _parameter_name(protocol: StreamProtocol) -> str:
    return protocol.name.replace("-", "_")


Force = Annotated[bool, typer.Option("--force", help="Replace outputs that exist.")]
Fitter = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        callback=_known_fitter,
        help=f"One of {', '.join(FITTER_NAMES)}.",
        rich_help_panel=TRACKING,
    ),
]
ModelFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A model from train or personalise.", rich_help_panel=TRACKING),
]
CalibrationFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.json",
        help="A resting face, gaze and centred pose, saved from the window.",
        rich_help_panel=TRACKING,
    ),
]
Detector = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.onnx", help="A YuNet detector, for crowds and profiles.", rich_help_panel=TRACKING
    ),
]
MaxFaces = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        max=MAX_FACES,
        help="The most faces to track. The largest win.",
        show_default=f"{DEFAULTS.max_faces} in video, all in photos",
        rich_help_panel=TRACKING,
    ),
]
MinFace = Annotated[
    int | None,
    typer.Option(
        metavar="PIXELS",
        min=1,
        help="The width of the smallest face to look for.",
        show_default="automatic",
        rich_help_panel=TRACKING,
    ),
]
Smoothing = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        min=0,
        callback=finite,
        help="0 is none; more is steadier.",
        show_default=f"{DEFAULTS.smoothing:g}",
        rich_help_panel=TRACKING,
    ),
]
Fov = Annotated[
    float | None,
    typer.Option(
        metavar="DEGREES",
        min=1,
        max=179,
        callback=finite,
        help="The camera's horizontal field of view, for head pose.",
        show_default="OpenFace's camera",
        rich_help_panel=TRACKING,
    ),
]
