"""VRM's preset expressions, which are all that an ordinary avatar has, from ARKit's shapes."""

from aomtrack.outputs.avatar import AvatarFrame

# fmt: off
PRESETS = (
    "A", "I", "U", "E", "O", "Blink", "Blink_L", "Blink_R",
    "LookLeft", "LookRight", "LookUp", "LookDown", "Joy",
)
"""By their names in VRM 0, as the VMC protocol asks."""
# fmt: on

_WIDEST_VOWEL = 0.4
"""The `jawOpen` of an "ah". Speech uses only the lower part of each shape's range."""
_BARED_TEETH = 0.5
"""The `mouthLowerDown` of an "ee"."""
_FAINT_SMILE = 0.3
"""`Joy` narrows most avatars' eyes, so a `mouthSmile` under this does not show."""


def preset_weights(avatar: AvatarFrame) -> list[float]:
    """In the order of PRESETS."""
    left, right = (
        max(avatar.weight(f"eyeBlink{side}"), closed)
        for side, closed in zip(("Left", "Right"), avatar.eyes_closed, strict=True)
    )
    both = min(left, right)  # Some avatars have only `Blink`, and in the others the three add up.
    across, down = ((first + second) / 2 for first, second in zip(*avatar.looks, strict=True))
    looks = [max(look, 0.0) for look in (-across, across, -down, down)]
    joy = max(_of_both_sides(avatar, "mouthSmile") - _FAINT_SMILE, 0.0) / (1 - _FAINT_SMILE)
    return [*_vowels(avatar), both, left - both, right - both, *looks, joy]


def _vowels(avatar: AvatarFrame) -> tuple[float, float, float, float, float]:
    """A, I, U, E and O. Each is a whole mouth, so together they are at most 1."""
    opened = min(avatar.weight("jawOpen") / _WIDEST_VOWEL, 1.0)
    parted = min(_of_both_sides(avatar, "mouthLowerDown") / _BARED_TEETH, 1.0)
    rounded = min(avatar.weight("mouthFunnel") + avatar.weight("mouthPucker"), 1.0)
    spread = min(_of_both_sides(avatar, "mouthStretch") + _of_both_sides(avatar, "mouthSmile"), 1.0)
    return (
        opened * (1 - rounded) * (1 - spread),
        (1 - opened) * (1 - rounded) * parted,
        (1 - opened) * rounded,
        opened * (1 - rounded) * spread,
        opened * rounded,
    )


def _of_both_sides(avatar: AvatarFrame, shape: str) -> float:
    return (avatar.weight(f"{shape}Left") + avatar.weight(f"{shape}Right")) / 2
