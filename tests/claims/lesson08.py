# ruff: noqa: F821
thin, wide = (xray_of(row) for row in rows.values())
assert wide.sum() > 2 * thin.sum() and wide.max() > 0.95  # more feathering: wider peaks, but no lower

# The loss plunges while the AUC is still low. Then the AUC climbs.
early, late = np.mean(losses[15:25]), np.mean(losses[-25:])
assert losses[0] - early > 3 * (early - late) > 0
assert aucs[20] + 10 < aucs[STEPS] > 80

# The swap's ring is usually the brighter, though dimmer than the truth. Genuine faces keep a ghost of one.
maps = tiny.read(trial.images)["xray"]
assert np.mean(maps[1::2].mean((1, 2)) > maps[::2].mean((1, 2))) > 0.8
assert 0.05 < maps[::2].mean(0).max() < maps[1::2].mean(0).max() and maps[1::2].max((1, 2)).mean() < 0.9

assert by_blender["self-blend"].high < by_blender["alpha"].low
assert all(by_blender[name].value > by_blender["self-blend"].high for name in ("Poisson", "varied"))

# The easiest and the middle pair show a ring where the true one is. The hardest pair is much closer.
first = finished.read(pool.images[picked])
for k in 1, 3:
    truth_map = F.adaptive_avg_pool2d(
        torch.tensor(xray_of(finished.spec.view(pool.masks[picked[k]])))[None], 8
    )
    found_map = F.adaptive_avg_pool2d(torch.tensor(first["xray"][k])[None], 8)
    assert first["xray"][k].mean() > 1.5 * first["xray"][k - 1].mean()
    assert np.corrcoef(truth_map.ravel(), found_map.ravel())[0, 1] > 0.5
assert rises.min() < np.median(rises) / 2

# Either slider narrows the gap.
gaps = [np.diff(read_damaged(*s)[1]["score"].reshape(-1, 2)).mean() for s in [(1, 95), (10, 95), (1, 5)]]
assert max(gaps[1:]) < 0.9 * gaps[0], gaps

weaker, better = sorted(auc_interval(truth, fusion[name], people[~fitting]) for name in ("ict", "xray"))
assert auc(truth, fusion["fused"]) > max(weaker.value, better.low)
assert all(row["fused"][0] > max(row["ict"][0], row["xray"][0]) - 2 for row in recorded.values())

# The table of how the shipped model differs from the paper's.
paper, shipped = RECIPES["xray"], RECIPES["xray-shipped"]
assert shipped.after.name == "ict-small-data" and "dinov2" in shipped.after.pretrained
assert len(shipped.spec.architecture["stages"]) == 2 and shipped.spec.view.size < paper.spec.view.size
assert others > 0.5 and shipped.pictures.wear and shipped.pictures.retouch and shipped.pictures.smoothed
assert shipped.losses.soften > 1
