# ruff: noqa: F821
assert (people[:, 0] == people[:, 1].flip(1)).all()

# One batch, by heart.
assert by_heart[0][0] > 1.5 * np.log(len(pupils.people)) and by_heart[0][1] == 0
assert by_heart[30][2].float().mean() > 0.8 and by_heart[30][1] > 0

# The run, epoch by epoch.
assert len(history) == recipe.steps
identity, consistency, inner, outer = np.reshape(history, (recipe.epochs, -1, 4)).mean(1).T
aucs = [auc(trial.labels, scores) for scores in snapshots.values()]
assert 42 < aucs[0] < 58 and 75 < aucs[-1] < 100, aucs
assert (outer[1:] > inner[1:]).all() and outer[5] > 2 * inner[5], (inner, outer)
assert consistency[0] < consistency[-1] / 5 and inner[-1] > 5 * inner[0], consistency
assert history[0][0] > 1.5 * identity[1] and identity[-1] > identity.min() + 2, identity

# What later lessons load is this network.
np.testing.assert_allclose(runs.own_ict().score(trial.images), snapshots[recipe.steps], atol=0.02)

# The shipped ICT.
assert (allowed.sum(0) == 1).all()
assert shipped["recipe"]["name"] == "ict-shipped"
start, before, after = (
    {name: np.mean([row[name] for row in rows]) for name in ("teacher", "contrast")}
    for rows in (same_photos[:1], same_photos[-3:], other_photos)
)
assert start["contrast"] > 2 * before["contrast"] and after["contrast"] > 1.5 * before["contrast"]
assert after["teacher"] > 0.5
assert on_deepfakes.value < 87
assert 55 < results["seam_only"]["ict"][0] < results["small_data"]["seam_only"][0] - 15
