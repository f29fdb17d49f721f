"""The crop pyramid and the patch descriptors in plain NumPy, for the kernels to be compared with."""

import numpy as np
from scipy import ndimage


def level_of(crop, level):
    first, width, height = crop.levels[level]
    return (crop.pixels[first : first + width * height] & 255).reshape(height, width).astype(float)


def halved(grey):
    grey = grey[: len(grey) // 2 * 2, : grey.shape[1] // 2 * 2]
    return (grey[::2, ::2] + grey[1::2, ::2] + grey[::2, 1::2] + grey[1::2, 1::2] + 2) // 4


def patch(crop, centre, axis, parities=3):
    """(9, 4, 4)"""
    used = parities >> np.indices((12, 12)).sum(axis=0) % 2 & 1
    level = int(np.clip(np.floor(np.log2(abs(axis) * (1 if used.all() else 1.3) / crop.step / 0.8)), 0, 5))
    y, x = np.mgrid[:14, :14] - 6.5
    at = (centre + axis * (x + 1j * y) - crop.corner) / (crop.step * 2**level) - (0.5 + 0.5j)
    grey = ndimage.map_coordinates(level_of(crop, level), [at.imag, at.real], order=1, cval=np.nan)
    gradient = np.nan_to_num(grey[1:-1, 2:] - grey[1:-1, :-2]) + 1j * np.nan_to_num(
        grey[2:, 1:-1] - grey[:-2, 1:-1]
    )
    typical = abs(gradient)[np.indices((12, 12)).sum(axis=0) % 2 == (parities == 2)].mean()
    z = gradient / np.sqrt(abs(gradient) ** 2 + typical**2 + 0.25)
    channels = [part for power in range(1, 5) for part in ((z**power).real, (z**power).imag)] + [abs(z) ** 2]
    tents = np.maximum(1 - abs(np.arange(12) - np.array([[1], [4], [7], [10]])) / 3, 0) / 3
    return tents @ (np.array(channels) * used / used.mean()) @ tents.T


def descriptors(crop, model, shape, anchors, resolutions, parities=3):
    """(groups, 144, 16)"""
    axis = model.placement(shape)[1].item()
    groups = zip(anchors.reshape(-1, 16), resolutions, strict=False)
    return np.array(
        [
            [patch(crop, shape[at], axis / resolution, parities).ravel() for at in group]
            for group, resolution in groups
        ]
    ).swapaxes(1, 2)
