"""Taking a calibration from a face at rest."""

import numpy as np

from aomtrack import signals
from aomtrack.calibration import MAX_REST, Calibration
from aomtrack.errors import AomtrackError
from aomtrack.face import Face


def calibration_of(face: Face) -> Calibration:
    seen = signals.parts_seen(face.visibility)
    if not all(seen):
        raise AomtrackError("To calibrate, both eyes and the mouth must be in view.")
    if any(face.eyes_closed):
        raise AomtrackError("To calibrate, both eyes must be open.")
    rest = np.minimum(signals.weights(face.signals, seen), MAX_REST)
    gaze = np.array(signals.gaze_offsets(face.signals)).view(np.float64).clip(-1, 1)
    return Calibration(tuple(rest.tolist()), tuple(gaze.tolist()), face.pose.angles, face.pose.position)
