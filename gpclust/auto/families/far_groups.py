"""Small groups of rows that lie far from all others. They are too small to sway any family."""

import numpy as np

from gpclust.auto import constants


def far_groups(points: np.ndarray, least: int = constants.LEAST_FAR_GROUP) -> np.ndarray:
    """For each point the number of its group, from 1, or 0 if it is in none.

    Around a group lies an empty shell, thicker than the group is wide and than the table's radius.
    """
    groups, most = np.zeros(len(points), np.intp), int(constants.LARGEST_FAR_SHARE * len(points))
    if most < least or not points.size:
        return groups
    remoteness = np.linalg.norm(points - points.mean(axis=0), axis=1)
    radius = np.sqrt(np.mean(remoteness**2))
    for _ in range(constants.N_REMOTE_ROWS):
        distances = np.linalg.norm(points - points[remoteness.argmax()], axis=1)
        remoteness = np.minimum(remoteness, distances)
        nearest = np.sort(distances)[least - 1 : most + 1]
        widths = nearest[:-1][np.diff(nearest) > np.maximum(nearest[:-1], radius)]
        if len(widths) and not groups[inside := distances <= widths[0]].any():
            groups[inside] = groups.max() + 1
    return groups
