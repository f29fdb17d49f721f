"""Runs in the peers' own environment, and so imports nothing of ours.

Each request is a line of JSON followed by the frames' bytes, and each reply is a line of JSON.
Only the peer's own call is timed: colour conversion and unpacking are not counted against it.
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import cv2
import dlib
import mediapipe
import numpy as np


def face_mesh(**settings: Any) -> Any:
    mesh = mediapipe.solutions.face_mesh.FaceMesh(**settings)

    def run(image: np.ndarray, _box: list[int], timed: Callable[..., Any]) -> list[Any]:
        height, width = image.shape[:2]
        faces = timed(mesh.process, cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).multi_face_landmarks or []
        return [[(at.x * width, at.y * height, at.z * width) for at in face.landmark] for face in faces]

    return run, mesh.close


def dlib_predictor(path: str) -> Any:
    predictor = dlib.shape_predictor(path)

    def run(image: np.ndarray, box: list[int], timed: Callable[..., Any]) -> list[Any]:
        timed(predictor, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), dlib.rectangle(*box))
        return []

    return run, lambda: None


def dlib_detector() -> Any:
    detector = dlib.get_frontal_face_detector()

    def run(image: np.ndarray, _box: list[int], timed: Callable[..., Any]) -> list[Any]:
        timed(detector, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), 0)
        return []

    return run, lambda: None


KINDS: dict[str, Any] = {"mesh": face_mesh, "predictor": dlib_predictor, "detector": dlib_detector}


def serve(clock: Callable[[], float]) -> None:
    # Libraries print to standard output, so replies take a copy of it that they cannot reach.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    cv2.setNumThreads(1)
    peers: dict[str, Any] = {}
    seconds: list[float] = []

    def timed(call: Callable[..., Any], *arguments: Any) -> Any:
        started = clock()
        result = call(*arguments)
        seconds.append(clock() - started)
        return result

    for line in sys.stdin.buffer:
        request = json.loads(line)
        name = request["name"]
        if "kind" in request:
            if name in peers:
                peers[name][1]()
            peers[name] = KINDS[request["kind"]](**request["settings"])
        images = [
            np.frombuffer(sys.stdin.buffer.read(math.prod(shape)), np.uint8).reshape(shape)
            for shape in request.get("shapes", [])
        ]
        seconds.clear()
        run = peers[name][0]
        meshes = [run(image, request["boxes"][index], timed) for index, image in enumerate(images)]
        print(json.dumps({"seconds": seconds, "meshes": meshes}), file=replies, flush=True)


if __name__ == "__main__":
    serve(getattr(time, sys.argv[1]))
