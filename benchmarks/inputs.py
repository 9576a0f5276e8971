"""Photos and clips to time, made from LFW's test people."""

import shutil
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from ictlab.data import lfw
from ictlab.faces.photo import read_photo


def photo_folder(folder: Path, count: int) -> Path:
    folder.mkdir()
    for number, (_, path) in enumerate(islice(cycle(lfw.photos("test")), count)):
        shutil.copy(path, folder / f"{number:05}.jpg")
    return folder


def scene(width: int, height: int) -> np.ndarray:
    """A portrait of two thirds of the height, before a grainy backdrop."""
    rng, side = np.random.default_rng(0), 2 * height // 3
    image = cv2.resize(rng.integers(0, 256, (9, 16, 3), np.uint8), (width, height))
    image[-side:, width // 4 : width // 4 + side] = cv2.resize(
        read_photo(lfw.photos("test")[0][1]), (side, side)
    )
    return cv2.add(image, rng.integers(0, 12, image.shape, np.uint8))


def clip(path: Path, repeats: int = 1) -> Path:
    """Ten seconds of 720p H.264 at 30 frames a second, in which the camera sways; played `repeats` times."""
    still = scene(1400, 760)
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 30, options={"crf": "23", "preset": "veryfast", "g": "60"})
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        packets = []
        for k in range(300):
            x, y = round(60 + 59 * np.sin(k / 24)), round(20 + 19 * np.sin(k / 16))
            frame = av.VideoFrame.from_ndarray(still[y : y + 720, x : x + 1280].copy(), format="rgb24")
            packets += stream.encode(frame)
        packets += stream.encode(None)
        for repeat in range(repeats):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                copy.pts, copy.dts, copy.duration = packet.pts + 300 * repeat, packet.dts + 300 * repeat, 1
                file.mux(copy)
    return path
