import numpy as np
import pytest
from media import portrait, swapped, write_video

from ictlab.faces.video import read_video


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mpeg4")])
def test_samples_are_the_frames_that_they_claim_to_be(tmp_path, name, codec):
    video = write_video(
        tmp_path / name, [np.full((32, 32, 3), 20 + 2 * k, np.uint8) for k in range(100)], 0, codec
    )
    frames = list(read_video(video, 5))
    assert [frame.index for frame in frames] == [10, 30, 50, 70, 90]
    assert [frame.image.mean() for frame in frames] == pytest.approx([40, 80, 120, 160, 200], abs=5)
    assert frames[1].seconds == pytest.approx(3)


def test_one_swapped_person_is_followed_among_genuine_ones(detector, tmp_path):
    scene = np.pad(np.hstack([portrait(1), swapped(0)]), ((0, 0), (0, 48), (0, 0)))
    result = detector.detect(write_video(tmp_path / "two.mp4", [np.roll(scene, 3 * k, 1) for k in range(16)]))
    left = {face.track for face in result.faces if face.box[0] < 240}
    assert len(left) == 1 and [track.sightings for track in result.tracks] == [8, 8]
    assert all((track.verdict == "swapped") == (track.track not in left) for track in result.tracks)
    assert result.verdict == "swapped"


def test_one_bad_frame_does_not_convict(detector, tmp_path):
    result = detector.detect(
        write_video(tmp_path / "a.mp4", [portrait()] * 4 + [swapped()] + [portrait()] * 3)
    )
    assert [face.frame for face in result.faces if face.verdict == "swapped"] == [4]
    assert result.verdict != "swapped"


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_phone_rotation(tmp_path, turns):
    upright = portrait()[:, :192]
    (frame,) = read_video(write_video(tmp_path / "a.mov", [np.rot90(upright, -turns)] * 2, 90 * turns), 1)
    assert np.abs(frame.image.astype(int) - upright).mean() < 6


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})]
)
def test_a_truncated_video_is_an_error(detector, tmp_path, name, options):
    noise = list(np.random.default_rng(0).integers(0, 256, (40, 64, 64, 3), np.uint8))
    path = write_video(tmp_path / name, noise, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = detector.detect(path)
    assert result.status == "error" and "cut short" in result.message


def test_too_many_frames(detector, tmp_path, monkeypatch):
    monkeypatch.setattr("ictlab.faces.video.MAX_FRAMES", 5)
    assert "limit of 5 frames" in detector.detect(write_video(tmp_path / "a.mp4", [portrait()] * 8)).message


def test_a_playlist_opens_nothing_else(detector, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert detector.detect(write_video(tmp_path / "other.ts", [portrait()] * 8)).status == "ok"
    playlists = {
        "list.mp4": "ffconcat version 1.0\nfile other.ts\n",
        "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    }
    for name, text in playlists.items():
        (tmp_path / name).write_text(text)
        assert detector.detect(name).status == "error"
    assert "no such local file" in detector.detect("concat:other.ts").message
