"""The least that an app built on MediaPipe does: read a frame, find its landmarks, and show it bare.

It runs in MediaPipe's environment, and so imports nothing of ours. It prints its processor time for a frame.
"""

import sys
import time

import cv2
import mediapipe

WARM_UP_FRAMES = 30


def main(model: str, location: str, frame_count: int, frame_rate: float) -> None:
    vision = mediapipe.tasks.vision
    options = vision.FaceLandmarkerOptions(
        mediapipe.tasks.BaseOptions(model_asset_path=model), running_mode=vision.RunningMode.VIDEO
    )
    capture, began, due = cv2.VideoCapture(location), 0.0, 0.0
    with vision.FaceLandmarker.create_from_options(options) as landmarker:
        for index in range(WARM_UP_FRAMES + frame_count):
            began = time.process_time() if index == WARM_UP_FRAMES else began
            frame = capture.read()[1]
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
            assert landmarker.detect_for_video(image, round(1000 * index / frame_rate)).face_landmarks
            cv2.imshow("MediaPipe", frame)
            cv2.waitKey(1)
            due = max(due + 1 / frame_rate, now := time.perf_counter())
            time.sleep(due - now)
        print((time.process_time() - began) / frame_count)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))
