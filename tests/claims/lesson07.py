# ruff: noqa: F821
assert finds["inner"][1] > finds["inner"][2] and finds["outer"][2] > finds["outer"][1], finds
assert finds["inner"][1] < 1 and finds["outer"][2] < 1
assert all(auc(labels, values) > 55 for values in singles.values())

ordinary, suited, flattered, unknown = (gain.value for gain in gains.values())
assert suited > ordinary and flattered > ordinary and gains["nobody in the test is enrolled"].low < 0, gains
assert unknown < 2, gains
hits = finds["inner"][0], finds["outer"][0]
if data.on_photos():
    assert max(hits) < 0.6 and ordinary < 5, (hits, ordinary)
else:
    assert min(hits) > 0.7 and ordinary > 8 and suited > ordinary + 8, (hits, gains)
assert on_lfw["published"][0] - on_lfw["without"]["ict"][0] < 5
assert auc(labels, look_alikes[0]) - 50 < (auc(labels, enrolled[0]) - 50) / 2
assert auc(labels, look_alikes[1]) < auc(labels, enrolled[1])

# The same video: the outer query finds the very picture, and a threshold set there does not hold.
assert (look_up(suspects, from_video, 1)[0] == np.arange(len(labels)) // 2).mean() > 0.9
assert later > 0.1 and enrolled[1][genuine].mean() > same_video[1][genuine].mean()

assert alpha_strangers.mean() > alpha_in[genuine].mean()
assert PAPER_WEIGHTS.omega(alpha_strangers).min() > 0.1 and moves.min() < -0.01 and moves.max() > 0.01

# The widget opens on a swap that plain ICT would pass.
assert found[examples[0]] and ranks(look_alikes[0])[2 * examples[0] + 1] < 0.8 and rise[examples[0]] > 0.2
assert rise.min() < 0

assert own_gain.low > 0

for kind in "blends", "ffpp":
    without, neither, donor, both = (recorded[kind][key]["ict"][0] for key in cases)
    assert abs(neither - without) < 1 and donor < without + 1 and both > without + 3, kind
