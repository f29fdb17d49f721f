"""Sizes that the kernels are compiled for, and that a model's arrays must therefore have."""

LANES = 16

CELLS = 4  # Along a patch's side.
PITCH = 3  # Samples from one cell to the next.
CHANNELS = 9
DESCRIPTOR_SIZE = CHANNELS * CELLS * CELLS
EVEN, ODD = 1, 2  # Bits for the two colours of a patch's chequerboard, by the parity of row + column.
BOTH = EVEN | ODD

VERIFIER_OUTPUTS = 70  # The logits that a fit is on a face, that it is close, and that each point is in view.

DETECTOR_STRIDE = 8  # Samples from one of the detector's cells to the next.
DETECTOR_RESOLUTION = 10.0  # Samples per rms at which it sees a face best,
DETECTOR_RANGE = 1.5  # and the factor by which a face may be larger or smaller.
DETECTOR_OUTPUTS = (
    7  # A logit, x and y in cells, the log of the size, the roll's cosine and sine, and the yaw.
)
CONTRAST_FLOOR = 0.04  # Under the mean square by which its first layer is divided.
