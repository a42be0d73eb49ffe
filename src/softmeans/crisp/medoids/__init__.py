"""K-medoids: FasterPAM, PAM, CLARA and CLARANS."""

from softmeans.crisp.medoids.estimator import KMedoids

__all__ = ["KMedoids"]
