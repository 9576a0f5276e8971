import bz2
import json
import shutil
import socket
import subprocess
from copy import copy
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from media import portrait, write_photo, write_video

from ictlab import Detector, IctlabError, enroll, remove_person
from ictlab.data import dlib_models
from ictlab.detection import enrolment
from ictlab.detection.matching import find_recogniser
from ictlab.detection.references import ICT_0_2, References, load_references
from ictlab.support.files import quick_digest

# Written by 0.2.0's `ictlab enroll` from portrait(0) and portrait(1), each saved as a.bmp.
FROM_0_2 = Path(__file__).with_name("stored") / "v1" / "portraits.refs"
FROM_0_3 = FROM_0_2.parents[1] / "v2" / FROM_0_2.name  # likewise, with the recogniser
NAMES = ["Eileen Collins", "Grace Hopper"]


@pytest.fixture
def people(tmp_path):
    write_photo(tmp_path / "people" / NAMES[0] / "a.bmp", portrait(0))
    return tmp_path / "people"


@pytest.fixture
def refs(tmp_path):
    return tmp_path / "refs"


@pytest.fixture(autouse=True)
def one_model(monkeypatch, detector):
    """Enrolment uses the session's detector, which saves loading it for each call."""
    monkeypatch.setattr(enrolment, "Detector", lambda model: detector)


@pytest.fixture
def recogniser():
    return find_recogniser()[0] or pytest.skip("ICTLAB_DLIB_MODELS does not hold dlib's recogniser")


@pytest.fixture(params=["with the recogniser", "without"])
def recognising(request, monkeypatch, tmp_path):
    if request.param == "without":
        monkeypatch.setenv("ICTLAB_DLIB_MODELS", str(tmp_path))
    return request.param != "without" and request.getfixturevalue("recogniser")


def seen(detector, refs, *images):
    detector = copy(detector)
    detector.use_references(refs)
    return [detector.detect(image).faces[0] for image in images]


def test_enrol_add_name_and_remove(run, people, refs, tmp_path, detector, recognising):
    status, _, messages = run("enroll", people, "-o", refs)
    assert status == 0 and messages.count("Without dlib's recogniser") == (not recognising)
    write_video(people / "Grâce" / "clip.mp4", [portrait(1)] * 4)
    assert "Added 4 faces" in run("enroll", people, "-o", refs)[1]
    assert "Added 0 faces" in run("enroll", people, "-o", refs)[1]
    suspect = write_photo(tmp_path / "suspect.jpg", portrait(1)[4:, 6:])
    _, output, messages = run("detect", suspect, "--refs", refs, "--json")
    face, alone = json.loads(output)["faces"][0], detector.detect(suspect).score
    assert face["nearest"] == "Grâce" and face["head"] in ("Grâce", None) and face["score"] <= alone
    assert face["score"] < alone or not recognising
    assert messages.count("Without dlib's recogniser") == (not recognising)
    assert run("enroll", "--remove", "Gra\u0302ce", "-o", refs)[0] == 0
    assert load_references(refs).people == NAMES[:1] and b"clip.mp4" not in refs.read_bytes()
    (stranger,) = seen(detector, refs, suspect)
    assert (stranger.nearest, stranger.head, stranger.score) == (None, None, pytest.approx(alone))


def test_a_group_photo_gives_the_matching_face_or_is_skipped(people, refs, recognising):
    group = np.hstack([portrait(1), portrait(0)])
    write_photo(people / NAMES[0] / "group.jpg", group)
    write_photo(people / "Unknown" / "group.jpg", group)
    done = enroll(people, refs)
    alone, chosen = done.references.identities[:, 0]
    assert np.linalg.norm(alone - chosen) < 0.5
    assert [(path.parent.name, "several people" in why) for path, why in done.skipped] == [("Unknown", True)]


def test_photos_that_differ_only_in_their_middle_are_both_enrolled(tmp_path, refs):
    folder, border = tmp_path / "people" / "A", ((1000, 1000), (60, 60), (0, 0))
    paths = [folder / "a.bmp", folder / "b.bmp"]
    for path, image in zip(paths, (portrait(0), portrait(0)[:, ::-1]), strict=True):
        write_photo(path, np.pad(image, border, constant_values=255))
        assert enroll(folder.parent, refs).added == 1
    assert quick_digest(paths[0]) == quick_digest(paths[1])


def test_a_replaced_photo_gives_way_and_nothing_else_does(people, refs, tmp_path):
    photo = people / NAMES[0] / "a.bmp"
    first = enroll(people, refs).references.identities
    photo.write_bytes(b"half a copy")
    np.testing.assert_array_equal(enroll(people, refs).references.identities, first)
    write_photo(photo, portrait(1))
    done = enroll(people, refs)
    assert len(done.references) == 1 and "Renewed 1" in done.note
    assert np.abs(done.references.identities - first).max() > 0.05
    write_photo(tmp_path / "more" / NAMES[0] / "a.bmp", portrait(0))  # the same name, in another folder
    assert len(enroll(tmp_path / "more", refs).references) == 2
    photo.rename(photo.with_name("b.bmp"))
    write_photo(photo, portrait(1)[:, ::-1])
    assert [origin.file for origin in enroll(people, refs).references.origins] == ["b.bmp", "a.bmp", "a.bmp"]


def test_a_link_files_nobody_under_another(people, refs):
    write_photo(people / NAMES[1] / "b.bmp", portrait(1))
    (people / NAMES[0] / "up").symlink_to(people, target_is_directory=True)
    (people / NAMES[0] / "across").symlink_to(people / NAMES[1], target_is_directory=True)
    origins = enroll(people, refs).references.origins
    assert [origin[:2] for origin in origins] == [(NAMES[0], "a.bmp"), (NAMES[1], "b.bmp")]


def test_only_enrolment_downloads_and_only_once(people, refs, recogniser, monkeypatch, tmp_path):
    requests, packed = [], [b"cut short"]

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(packed[0])

    with HTTPServer(("127.0.0.1", 0), Site) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(dlib_models, "SITE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(dlib_models, "cache_folder", lambda: tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("ICTLAB_DLIB_MODELS")
        done = enroll(people, refs)
        assert "Cannot download" in done.note and not done.references.recognised.any()
        with monkeypatch.context() as patch:
            patch.delattr(socket, "socket")
            assert "ictlab enroll downloads it" in Detector("ict", refs).matcher.note
        packed[0] = bz2.compress(recogniser.read_bytes(), 1)
        assert enroll(people, refs).references.recognised.any(1).tolist() == [True]
        assert enroll(people, refs).note == "" and len(requests) == 2
        server.shutdown()


def test_a_set_from_0_2_gives_no_wrong_name_and_says_how_to_renew_it(run, refs, tmp_path, detector):
    shutil.copy(FROM_0_2, refs)
    photo = write_photo(tmp_path / "suspect.bmp", portrait(1))
    status, output, messages = run("detect", photo, "--refs", refs, "--json")
    face = json.loads(output)["faces"][0]
    assert (status, face["nearest"], face["score"]) == (0, None, pytest.approx(detector.detect(photo).score))
    assert messages.count("Run ictlab enroll") == 1 and refs.read_bytes() == FROM_0_2.read_bytes()


def test_changing_a_set_from_0_2_loses_nothing(people, refs, tmp_path, detector, recognising):
    before = load_references(shutil.copy(FROM_0_2, refs))
    write_photo(tmp_path / "more" / "Mirror" / "a.bmp", portrait(0)[:, ::-1])
    assert enroll(tmp_path / "more", refs).references.people == [*NAMES, "Mirror"]
    remove_person("Mirror", refs)
    after = load_references(refs)
    assert after.origins == before.origins and after.identities.tolist() == before.identities.tolist()
    done = enroll(people, refs)  # a photo that is in the set is read again
    assert (done.added, len(done.references), done.references.people) == (0, 2, NAMES)
    assert done.references.recognised.any(1).sum() == bool(recognising)
    names = [face.nearest for face in seen(detector, refs, portrait(0), portrait(1))]
    assert names == [NAMES[0], None]


def test_a_set_from_0_2_still_works_with_its_weights(refs, tmp_path, recognising):
    command = ["git", "show", "f7a159f:ictlab/weights/ict.safetensors"]
    if not shutil.which("git") or (shown := subprocess.run(command, capture_output=True)).returncode:
        pytest.skip("0.2.0's weights are in the repository's history")
    (weights := tmp_path / "earlier.safetensors").write_bytes(shown.stdout)
    shutil.copy(FROM_0_2, refs)
    write_photo(tmp_path / "more" / "Mirror" / "a.bmp", portrait(0)[:, ::-1])
    enroll(tmp_path / "more", refs)
    remove_person("Mirror", refs)
    faces = seen(Detector(weights, exact=True), refs, portrait(0), portrait(1))
    assert [face.nearest for face in faces] == NAMES


def test_a_set_from_0_3_gives_its_names(detector, recogniser):
    faces = seen(detector, FROM_0_3, portrait(0)[:, ::-1], portrait(1)[:, ::-1])
    assert [face.nearest for face in faces] == NAMES


def test_a_set_from_0_3_still_knows_heads_and_moves_scores(run, refs, people, detector, recogniser):
    shutil.copy(FROM_0_3, refs)
    old, photo = load_references(refs), write_photo(people.parent / "suspect.bmp", portrait(0)[:, ::-1])
    status, output, messages = run("detect", photo, "--refs", refs, "--json")
    scores = json.loads(output)["faces"][0]["scores"]
    assert (status, refs.read_bytes()) == (0, FROM_0_3.read_bytes()) and "enroll" not in messages
    assert scores["ict_ref"] < 2.4 * scores["ict"]

    done = enroll(people, refs)  # the first person's photo is read again, and the second's rows are kept
    (renewed,), kept = done.references.identities[1:], done.references.keep([True, False])
    assert (kept.origins, kept.identities.tolist()) == (old.origins[1:], old.identities[1:].tolist())
    mapped = old.migrated(detector.ict_file).identities
    assert ((mapped[0] * renewed).sum(-1) > 0.75).all() and ((mapped[1] * renewed).sum(-1) < 0.6).all()


def test_sets_that_do_not_fit_get_one_line(run, people, refs, tmp_path):
    good = enroll(people, refs).references
    (origin,), photo = good.origins, write_photo(people / NAMES[1] / "a.bmp", portrait(1))
    for change, words in (
        ({"origins": [origin._replace(model="another")]}, "another model"),
        ({"identities": good.identities[..., :7].copy()}, "identities of 7 numbers"),
        (
            {"origins": [origin._replace(model=ICT_0_2)], "identities": np.ones((1, 2, 7))},
            "7 numbers, not 128",
        ),
        ({"recognised": good.recognised[:, :7].copy()}, "do not match"),
        ({"identities": good.identities * np.nan}, "not finite"),
        ({"origins": [origin._replace(person=None)]}, "not text"),
    ):
        replace(good, **change).save(refs)
        before = refs.read_bytes()
        for command in (("detect", photo, "--model", "ict", "--refs"), ("enroll", people, "-o")):
            status, *texts = run(*command, refs)
            assert status and "".join(texts).count(words) == 1
        assert refs.read_bytes() == before
    References().save(refs)
    with pytest.raises(IctlabError, match="empty"):
        Detector(refs=refs)


def test_failures_lose_nothing(run, people, refs, tmp_path, monkeypatch):
    photo = people / NAMES[0] / "a.bmp"
    enroll(people, refs)
    before = refs.read_bytes(), photo.read_bytes()
    with pytest.raises(IctlabError, match="not an ictlab reference file"):
        enroll(people, photo)
    with pytest.raises(IctlabError, match="nobody called"):
        remove_person("Eileen", refs)

    def full_disk(tensors, path, metadata):
        path.write_bytes(b"half")
        raise Exception("Error while serializing: I/O error: No space left on device (os error 28)")

    monkeypatch.setattr("ictlab.detection.references.save_file", full_disk)
    status, _, messages = run("enroll", people, "-o", refs)
    assert status == 2 and messages.count("\n") == 1 and f"{refs}: the disk is full" in messages
    assert (refs.read_bytes(), photo.read_bytes()) == before and not list(tmp_path.glob(".*.partial"))
