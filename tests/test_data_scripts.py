"""The scripts behind the shipped weights and the docs' figures."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from ictlab import IctlabError


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "data_scripts")
    return importlib.import_module


def test_the_tables_in_the_docs_are_the_recorded_ones(script):
    for path in script("write_tables").PAGES:
        page = path.read_text(encoding="utf-8")
        assert "<!-- table" in page and script("write_tables").filled(page) == page, "run write_tables.py"


def test_celeba_gives_the_recorded_photos_and_holds_people_back(script, tmp_path):
    photos, folder = script("celeba").photos, tmp_path / "img_align_celeba"
    listing = "\ufeff028381.jpg 10000\r\n087915.jpg\t7\r\n\r\n000000.jpg 7\r\n"  # the last is not in use
    (tmp_path / "identity_CelebA.txt").write_text(listing, encoding="utf-8", newline="")
    with pytest.raises(IctlabError, match="1 of CelebA's photos are missing"):
        photos(tmp_path)
    folder.mkdir()
    for name in "028381.jpg", "087915.jpg", "000000.jpg":
        (folder / name).touch()
    assert photos(tmp_path) == [("7", folder / "087915.jpg")]
    assert photos(tmp_path, held_back=True) == [("10000", folder / "028381.jpg")]
    (tmp_path / "identity_CelebA.txt").write_text("028381.jpg\n")
    with pytest.raises(IctlabError, match="line 1"):
        photos(tmp_path)


def test_fusion_suits_every_set_or_fails_aloud(script):
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2

    def a_set(ict, xray):
        scores = {"ict": ict * labels + rng.normal(size=2000), "xray": xray * labels + rng.normal(size=2000)}
        return scores | {"label": labels, "frame": np.arange(2000), "group": np.arange(2000)}

    choose = script("calibrate").choose_balance
    assert choose({"both": a_set(2, 2), "seams": a_set(0, 2)}) <= 0.25
    assert 0.75 <= choose({"both": a_set(2, 2)}) <= 1.25
    with pytest.raises(IctlabError, match="No fusion"):
        choose({"identity": a_set(2, 0), "seams": a_set(0, 2)})
