import cv2

from ictlab.course.exercises import lesson09 as check


def shrink(image, factor):
    return cv2.resize(image, (len(image) // factor,) * 2)


def squares(image, factor):
    return cv2.resize(shrink(image, factor), image.shape[:2], interpolation=cv2.INTER_NEAREST)


def over_all_pictures(labels, scores, threshold):
    flagged = scores >= threshold
    return 100 * (flagged & (labels == 0)).mean(), 100 * (~flagged & (labels == 1)).mean()


WRONG = [
    (check.pixelate, shrink, "Enlarge it again"),
    (check.pixelate, squares, "default interpolation"),
    (check.pixelate, lambda image, factor: cv2.resize(shrink(image, factor), (256, 256)), "own side"),
    (check.error_rates, over_all_pictures, "its own class"),
    (check.error_rates, lambda y, s, t: ((s[y == 0] >= t).mean(), (s[y == 1] < t).mean()), "percentages"),
    (check.error_rates, lambda y, s, t: (100 * (s[y == 0] > t).mean(), 100 * (s[y == 1] <= t).mean()), ">="),
]
