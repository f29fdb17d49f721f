"""Runs MediaPipe in its own environment, and so imports nothing of ours.

Requests and replies are pickled built-in types, since the two sides have different versions of NumPy.
Only MediaPipe's own call is timed: colour conversion and unpacking are not counted against it.
"""

import contextlib
import os
import pickle
import sys
import time
from typing import Any

import cv2
import mediapipe
import numpy as np


class Landmarker:
    def __init__(self, model: str, max_faces: int, video: bool, blendshapes: bool = False) -> None:
        vision = mediapipe.tasks.vision
        options = vision.FaceLandmarkerOptions(
            mediapipe.tasks.BaseOptions(model_asset_path=model),
            running_mode=vision.RunningMode.VIDEO if video else vision.RunningMode.IMAGE,
            num_faces=max_faces,
            output_face_blendshapes=blendshapes,
        )
        self._task, self._video = vision.FaceLandmarker.create_from_options(options), video
        self._milliseconds = -1
        self.close = self._task.close

    def run(self, rgb: np.ndarray, timestamp: float) -> tuple[float, list[Any], list[Any]]:
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb)
        self._milliseconds = max(round(1000 * timestamp), self._milliseconds + 1)
        started = time.perf_counter()
        found = (
            self._task.detect_for_video(image, self._milliseconds)
            if self._video
            else self._task.detect(image)
        )
        return time.perf_counter() - started, found.face_landmarks, found.face_blendshapes


class FaceMesh:
    def __init__(self) -> None:
        self._mesh = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True, max_num_faces=1)
        self.close = self._mesh.close

    def run(self, rgb: np.ndarray, _timestamp: float) -> tuple[float, list[Any], list[Any]]:
        started = time.perf_counter()
        found = self._mesh.process(rgb)
        return time.perf_counter() - started, [face.landmark for face in found.multi_face_landmarks or []], []


def _reply(
    peer: Any, shape: tuple[int, ...], pixels: bytes, timestamp: float
) -> tuple[float, bytes, list[dict[str, float]]]:
    """The seconds taken, the (faces, 478, 3) meshes in pixels, and their blendshapes if those are on."""
    rgb = cv2.cvtColor(np.frombuffer(pixels, np.uint8).reshape(shape), cv2.COLOR_BGR2RGB)
    seconds, faces, blendshapes = peer.run(rgb, timestamp)
    points = np.reshape([(point.x, point.y, point.z) for face in faces for point in face], (-1, 3))
    weights = [{shape.category_name: shape.score for shape in face} for face in blendshapes]
    return seconds, (points * (shape[1], shape[0], shape[1])).tobytes(), weights


def serve() -> None:
    # Libraries print to standard output, so replies take a copy of it that they cannot reach.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    cv2.setNumThreads(1)
    peers: dict[str, Any] = {}
    while True:
        kind, settings, frames = pickle.load(sys.stdin.buffer)
        if settings is not None:
            if kind in peers:
                peers[kind].close()
            peers[kind] = {"landmarker": Landmarker, "mesh": FaceMesh}[kind](**settings)
        pickle.dump([_reply(peers[kind], *frame) for frame in frames], replies)
        replies.flush()


if __name__ == "__main__":
    with contextlib.suppress(EOFError):
        serve()
