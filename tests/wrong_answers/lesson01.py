import numpy as np

from ictlab.course.exercises import lesson01 as check


def step(landmarks):
    return landmarks[42:48].mean(0) - landmarks[36:42].mean(0)


WRONG = [
    (check.tilt, lambda points: np.arctan2(*step(points)[::-1]), "radians"),
    (check.tilt, lambda points: np.degrees(np.arctan2(*step(points))), "step in y first"),
    (check.tilt, lambda points: np.degrees(np.arctan2(*-step(points)[::-1])), "right minus left"),
    (check.to_photo, lambda points, m: points @ np.linalg.inv(m[:, :2]).T - m[:, 2], "order is wrong"),
    (check.to_photo, lambda points, m: (points - m[:, 2]) @ m[:, :2], "not a scale"),
    (check.to_photo, lambda points, m: (points - m[:, 2]) @ np.linalg.inv(m[:, :2]), "wrong way"),
]
