"""The warnings that softmeans raises."""


class CollapseWarning(UserWarning):
    """Some clusters ran together, so their memberships say little about the data."""
