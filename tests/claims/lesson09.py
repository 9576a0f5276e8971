# ruff: noqa: F821
assert all(fine_detail(shown[k]).std() < fine_detail(shown[0]).std() for k in (1, 2))  # detail is thrown away
assert fine_detail(shown[4]).std() > fine_detail(shown[0]).std()  # or buried

# Softness is a poor detector, unless only the swaps are blurred.
assert all(30 < auc(labels, fair) < 70 for fair in (untouched, blurred))
assert auc(labels, unfair) > 90

now = {name: auc(labels, found["fused"]) for name, found in scores.items()}
assert now["noise"] < now["blocks"] - 5, now
assert data.on_photos() or max(now["saturation"], now["contrast"]) < now["untouched"] - 15
assert all(recorded["auc"][kind]["fused"][-1][0] > 80 for kind in ("saturation", "contrast"))

# Drift: some damage leaves the AUC well above 50, and yet raises one error a great deal.
errors = {name: np.array(error_rates(labels, found["fused"], threshold)) for name, found in scores.items()}
assert any(now[kind] > 70 and (errors[kind] - errors["untouched"]).max() >= 25 for kind in KINDS)

# Recorded: ICT loses slightly less, Face X-ray stays ahead, and noise is the worst damage for both.
assert recorded["models"] == data.recorded("results")["models"]
assert 0 < np.ptp(means["xray"]) - np.ptp(means["ict"]) < 4 and (means["xray"] > means["ict"]).all()
assert {min(KINDS, key=lambda kind, m=m: recorded["auc"][kind][m][-1][0]) for m in MARKERS} == {"noise"}
