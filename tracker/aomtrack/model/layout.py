"""Sizes that the kernels are compiled for, and that a model's arrays must therefore have."""

LANES = 16

CELLS = 4  # Along a patch's side.
PITCH = 3  # Samples from one cell to the next.
CHANNELS = 9
DESCRIPTOR_SIZE = CHANNELS * CELLS * CELLS

TEMPLATES = 9
TEMPLATE_CHANNELS = 5  # Of CHANNELS; the rest would cost more than they find.
TEMPLATE_CELLS = 10
TEMPLATE_DENSITY = 9.0  # Samples per rms, so a template is 3.3 rms across.

GATED_MODES = 32  # The leading shape parameters, whose descent matrices vary with yaw and with the mouth.
