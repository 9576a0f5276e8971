from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2ycbcr

from ictlab.faces.alignment import View
from ictlab.shipped.blenders import averaged_swap, seamless_swap, self_swap, smooth_skin, varied_swap
from ictlab.shipped.eigenfaces import Eigenfaces
from ictlab.support.errors import IctlabError
from ictlab.swap import camera, masks
from ictlab.swap.blend import alpha_swap, match_colour, mix, poisson_swap
from ictlab.swap.degradations import LEVELS, degrade
from ictlab.swap.partners import find_partners, pose_distance
from ictlab.swap.samples import one_or_two_people, with_references
from ictlab.training.batches import Batches
from ictlab.training.recipes import RECIPES, Pictures

BLENDERS = {
    "alpha": alpha_swap,
    "poisson": poisson_swap,
    "varied": varied_swap,
    "seamless": seamless_swap,
    "self": lambda donor, host, rng: self_swap(host, rng),
    "averaged": lambda donor, host, rng: averaged_swap([donor, donor], host, rng),
}


def test_mix_and_colour_by_hand():
    donor, host = np.full((2, 2, 3), 200, np.uint8), np.full((2, 2, 3), (100, 60, 20), np.uint8)
    mask = np.array([[1, 0.25], [0, 1]], np.float32)
    assert mix(donor, host, mask)[..., 0].tolist() == [[200, 125], [100, 200]]
    donor[0, 0] = 220  # the donor's mean inside the mask is now 210
    assert match_colour(donor, host, mask)[0, 0].tolist() == [110, 70, 30]


@pytest.mark.parametrize("name", BLENDERS)
@given(seed=st.integers(0, 10**6))
def test_blends_are_seeded_and_cover_the_face_alone(faces, name, seed):
    first, again = (BLENDERS[name](faces[0], faces[4], np.random.default_rng(seed)) for _ in range(2))
    x, y = faces[4].landmarks[33].astype(int)
    assert np.array_equal(first.image, again.image)
    assert first.mask[y, x] > 0.5 and first.mask[0, 0] == 0 and first.mask.max() <= 1


def test_eigenfaces_draw_a_face_better_with_more_components_and_can_draw_the_donor(faces):
    eigenfaces, donor, host = Eigenfaces(faces), faces[0], faces[4]
    inside = masks.fill(masks.hull(host.landmarks[17:]), faces.size) > 0

    def error(count, share):
        return np.abs(eigenfaces.redraw(donor, host, count, share) - host.image.astype(float))[inside].mean()

    assert error(240, 0) < min(error(3, 0), error(240, 1))
    image, mask = eigenfaces.swap(donor, host, np.random.default_rng(0))
    assert np.array_equal(image, Eigenfaces(faces).swap(donor, host, np.random.default_rng(0)).image)
    assert np.array_equal(image[mask == 0], host.image[mask == 0]) and mask[inside].mean() > 0.5


def test_the_papers_blend_with_everything_off_is_a_cut_and_paste(faces):
    image, mask = alpha_swap(faces[0], faces[4], np.random.default_rng(0), deform=0, feather=0, colour=False)
    assert np.array_equal(mask, masks.fill(masks.hull(faces[4].landmarks), faces.size))
    assert np.array_equal(image, np.where(mask[..., None], faces[0].image, faces[4].image))


def test_partners_are_other_people_nearest_first(faces):
    for row, partners in enumerate(find_partners(faces, 5)):
        others = np.flatnonzero(faces.labels != faces.labels[row])
        nearest = np.sort(pose_distance(faces, row, others))[:5]
        assert pose_distance(faces, row, partners) == pytest.approx(nearest, abs=1e-4)
        assert set(partners) <= set(others)


def test_one_person_blends_are_blends_too(faces):
    samples = one_or_two_people(faces, count=6)
    assert samples.labels.tolist() == [0, 1] * 6
    assert samples.masks.max((1, 2)).min() > 0.9


def test_no_reference_is_part_of_a_suspect(faces):
    samples, rows = with_references(faces)
    assert not set(rows) & {*samples.hosts, *samples.donors}
    assert set(faces.labels[rows]) == set(faces.labels[samples.hosts])


def test_a_pair_is_swapped_both_ways(faces):
    rows = Batches(replace(RECIPES["ict-tiny"], pairs=8), faces)[0]["rows"].numpy()
    assert np.array_equal(rows[:, 0], rows[:, 1, ::-1])
    assert (faces.labels[rows[:, 0, 0]] != faces.labels[rows[:, 0, 1]]).all()


@pytest.mark.parametrize("name", RECIPES)
def test_no_recipe_trains_on_the_held_out_blender(faces, name, monkeypatch):
    monkeypatch.delattr("cv2.seamlessClone")
    batches = Batches(replace(RECIPES[name], pairs=40 if RECIPES[name].pictures.mixed else 2), faces)
    images = batches[0]["images"]  # enough pairs to draw each of the recipe's blenders
    assert (images[:, 0] != images[:, 1]).flatten(1).any(1).all()
    with pytest.raises(AttributeError, match="seamlessClone"):
        Batches(replace(batches.recipe, blender=poisson_swap, pictures=Pictures()), faces)[0]


@pytest.mark.parametrize("kind", LEVELS)
def test_higher_levels_do_more_damage(faces, kind):
    clean, *levels = (degrade(faces.crops[:2], kind, level).astype(float) for level in range(6))
    damage = [0, *(np.abs(level - clean).mean() for level in levels)]
    assert (np.diff(damage) > 0).all()


def test_noise_has_its_variance_in_studio_range():
    noisy = degrade(np.full((1, 256, 256, 3), 128, np.uint8), "noise", 2)[0]
    assert (rgb2ycbcr(noisy) / 255).var((0, 1)) == pytest.approx([0.002] * 3, rel=0.03)


def test_a_seamless_swap_keeps_the_hosts_light_whatever_the_donors(faces):
    host, donor = faces[4], faces[0]._replace(image=faces[0].image // 2)
    image, mask = seamless_swap(donor, host, np.random.default_rng(0))
    before, after = ((face - host.image.astype(float))[mask > 0.5] for face in (donor.image, image))
    assert abs(after.mean()) < abs(before.mean()) / 10 and np.abs(after).max() > 30


def test_starved_coding_falls_on_a_genuine_picture_and_its_blend_alike(faces):
    def batch(share):
        recipe = replace(RECIPES["xray-tiny"], pictures=Pictures(crushed=share), pairs=6)
        return Batches(replace(recipe, spec=replace(recipe.spec, view=View())), faces)[0]["images"]

    corners = batch(1)[..., :6, :6]
    assert (corners[:, 0] - corners[:, 1]).abs().mean() < 0.1 and not np.allclose(batch(0), batch(1))


def test_a_beauty_filter_smooths_the_face_alone_and_is_no_swap(faces):
    grainy = replace(
        faces, crops=camera.add_noise(faces.crops[0], np.random.default_rng(0), 5)[None].repeat(36, 0)
    )
    smooth, before = smooth_skin(grainy[0], np.random.default_rng(0)), grainy[0].image
    assert np.array_equal(smooth[:10], before[:10])
    assert (
        np.abs(np.diff(smooth[100:110, 60:70, 0] * 1.0)).mean()
        < np.abs(np.diff(before[100:110, 60:70, 0] * 1.0)).mean()
    )
    batch = Batches(replace(RECIPES["xray-tiny"], pictures=Pictures(smoothed=1)), faces)[0]
    assert not batch["masks"][:, 0].any()


def test_an_unknown_degradation_lists_the_known(faces):
    with pytest.raises(IctlabError, match="pixelation"):
        degrade(faces.crops[:1], "rain", 1)


@pytest.mark.parametrize("share", [0, 1])
def test_a_pairs_second_swap_has_the_same_people_in_the_same_or_other_photos(faces, share):
    recipe = replace(RECIPES["ict-tiny"], pictures=Pictures(other_photos=share))
    first, second = Batches(recipe, faces)[0]["rows"].numpy().swapaxes(0, 1)
    assert (faces.labels[first] == faces.labels[second[:, ::-1]]).all()
    assert np.mean(first != second[:, ::-1]) == share


def test_someone_with_one_photo_wears_that_one_in_both_swaps(faces):
    alone = faces.select(np.unique(faces.labels, return_index=True)[1])
    recipe = replace(RECIPES["ict-tiny"], pictures=Pictures(other_photos=1), pairs=4)
    rows = Batches(recipe, alone)[0]["rows"].numpy()
    assert (rows[:, 0] == rows[:, 1, ::-1]).all()
