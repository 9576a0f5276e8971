"""Miniatures of each benchmark's layout, and a RecordIO writer.

A builder takes a folder and `write(path, label)`, which makes one video (1 is fake). It returns the folder.
"""

import json
import struct
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

Write = Callable[[Path, int], object]
METHODS = ("Deepfakes", "Face2Face", "FaceShifter", "FaceSwap", "NeuralTextures")
PAIRS = {"train": ("000", "003"), "val": ("720", "672"), "test": ("953", "974")}
MAGIC = bytes.fromhex("0a23d7ce")


def stub(path: Path, label: int) -> None:
    path.write_bytes(b"fake" if label else b"real")


def put(folder: Path, write: Write, label: int, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write(folder / name, label)


def note(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")


def ffpp(
    folder: Path, write: Write, qualities: Sequence[str] = ("c23",), methods: Sequence[str] = METHODS
) -> Path:
    """One pair of recordings in each split, swapped both ways by each method."""
    for split, (a, b) in PAIRS.items():
        note(folder / f"splits/{split}.json", json.dumps([[a, b]]))
        for quality in qualities:
            put(folder / f"original_sequences/youtube/{quality}/videos", write, 0, [f"{a}.mp4", f"{b}.mp4"])
            for method in methods:
                videos = folder / f"manipulated_sequences/{method}/{quality}/videos"
                put(videos, write, 1, [f"{a}_{b}.mp4", f"{b}_{a}.mp4"])
    return folder


def dfd(folder: Path, write: Write, qualities: Sequence[str] = ("c23",)) -> Path:
    """Three real videos of two actors, and two fakes."""
    reals = ["01__kitchen_pan.mp4", "01__podium_speech.mp4", "02__kitchen_pan.mp4"]
    fakes = ["01_02__kitchen_pan__YVGY8LOK.mp4", "02_01__kitchen_pan__9NVDR4OW.mp4"]
    for quality in qualities:
        put(folder / f"original_sequences/actors/{quality}/videos", write, 0, reals)
        put(folder / f"manipulated_sequences/DeepFakeDetection/{quality}/videos", write, 1, fakes)
    return folder


def celebdf(folder: Path, write: Write) -> Path:
    """Two real and two fake test videos. id1_0000 is not listed, but one of its fakes is."""
    reals = ["Celeb-real/id0_0000.mp4", "YouTube-real/00170.mp4"]
    fakes = ["Celeb-synthesis/id0_id1_0000.mp4", "Celeb-synthesis/id1_id0_0000.mp4"]
    put(folder, write, 0, [*reals, "Celeb-real/id0_0001.mp4", "Celeb-real/id1_0000.mp4"])
    put(folder, write, 1, [*fakes, "Celeb-synthesis/id0_id1_0001.mp4"])
    lines = [f"1 {name}\n" for name in reals] + [f"0 {name}\n" for name in fakes]
    note(folder / "List_of_testing_videos.txt", "".join(lines))
    return folder


def deeperforensics(folder: Path, write: Write, real: Path | None = None) -> Path:
    """Two fakes a split in each of two variants. FF++'s originals go in `real`, or else in the folder."""
    for split, (a, b) in PAIRS.items():
        names = [f"{a}_M101.mp4", f"{b}_W006.mp4"]
        note(folder / f"lists/splits/{split}.txt", "\n".join(names) + "\n")
        put((real or folder) / "original_sequences/youtube/c23/videos", write, 0, [f"{a}.mp4", f"{b}.mp4"])
        for variant in ("end_to_end", "end_to_end_level_1"):
            put(folder / "manipulated_videos" / variant, write, 1, names)
    put(folder, write, 0, ["source_videos/M101/BlendShape/camera_front/M101_BlendShape_camera_front.mp4"])
    return folder


def dfdc_train(folder: Path, write: Write) -> Path:
    """All 50 parts. The first two hold one real video and two fakes of it; the rest list nothing."""
    for number in range(50):
        part, real = folder / f"dfdc_train_part_{number}", f"orig{number}.mp4"
        entries = {}
        if number < 2:
            entries = {
                f"swap{number}{x}.mp4": {"label": "FAKE", "split": "train", "original": real} for x in "ab"
            }
            put(part, write, 1, entries)
            put(part, write, 0, [real])
            entries[real] = {"label": "REAL", "split": "train"}
        note(part / "metadata.json", json.dumps(entries))
    return folder


def dfdc_test(folder: Path, write: Write) -> Path:
    """Two real videos and two fakes."""
    labels = {"aalscayrfi.mp4": 0, "aalyqplqns.mp4": 1, "aamrozxzsq.mp4": 0, "aaznyvhfdb.mp4": 1}
    for name, label in labels.items():
        put(folder, write, label, [name])
    note(folder / "labels.csv", "filename,label\n" + "".join(f"{n},{label}\n" for n, label in labels.items()))
    return folder


def plain(folder: Path, write: Write) -> Path:
    """Two real videos and a fake of each."""
    put(folder, write, 0, ["real/0000.mp4", "real/0001.mp4"])
    put(folder, write, 1, ["fake/0000_fake.mp4", "fake/0001_fake.mp4"])
    return folder


BUILDERS = (ffpp, dfd, celebdf, deeperforensics, dfdc_train, dfdc_test, plain)


def recordio(
    folder: Path, images: Sequence[tuple[int, bytes]], header: bool = True, label_arrays: bool = False
) -> Path:
    """Write (person, encoded image) pairs. `header` adds record 0, and one for each person at the end."""
    payloads = [_payload([person, 1] if label_arrays else person, image) for person, image in images]
    if header:
        people, end = len({person for person, _ in images}), len(images) + 1
        payloads = [_payload([end, end + people]), *payloads, *[_payload([1, end])] * people]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "train.rec").open("wb") as rec, (folder / "train.idx").open("w") as idx:
        for key, payload in enumerate(payloads):
            idx.write(f"{key}\t{rec.tell()}\n")
            cuts = [at for at in range(0, len(payload), 4) if payload[at : at + 4] == MAGIC]
            flags = [1, *[2] * (len(cuts) - 1), 3] if cuts else [0]
            for flag, before, after in zip(flags, [-4, *cuts], [*cuts, len(payload)], strict=True):
                piece = payload[before + 4 : after]
                rec.write(MAGIC + struct.pack("<I", flag << 29 | len(piece)) + piece + bytes(-len(piece) % 4))
    return folder


def _payload(label: int | list[int], image: bytes = b"") -> bytes:
    if isinstance(label, int):
        return struct.pack("<IfQQ", 0, label, 0, 0) + image
    return struct.pack(f"<IfQQ{len(label)}f", len(label), 0, 0, 0, *label) + image
