"""Keeps memberships from being surer than the evidence.

Real groups are not quite normal, and columns that repeat each other's news are counted twice. So a
mixture gives nearly every row a probability of 1, even where another model would move it.
"""

import numpy as np

from softmeans._methods.auto.compact import MOST_CLUSTERS
from softmeans._methods.auto.division import Division
from softmeans._methods.mixture.applying import output_of

_STEPS = 9


def temperature(division: Division) -> float:
    """The least at which the rows' mean doubt is the share that their neighbours would outvote.

    It is at most the root of the number of columns, since neighbours are poor judges too.
    Clusters that are too many to be judged keep their memberships.
    """
    if division.k > MOST_CLUSTERS:
        return 1.0
    cloud, labels = division.cloud, division.labels
    votes = (labels[cloud.neighbours, None] == np.arange(division.k)).sum(axis=1)
    outvoted = np.mean(votes[np.arange(len(labels)), labels] < votes.max(axis=1))
    if not outvoted:
        return 1.0
    for value in np.geomspace(1, cloud.X.shape[1] ** 0.5, _STEPS):
        components = division.components._replace(temperature=float(value))
        memberships = output_of(cloud.rows, components, "memberships", division.owners)
        if 1 - memberships.max(axis=1).mean() >= outvoted:
            break
    return components.temperature
