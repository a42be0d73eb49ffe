"""Scans and masks as they come from other programs."""

import numpy as np
import pytest
from scipy import ndimage

from softmeans import segment_image

ROWS, COLUMNS = np.mgrid[:120, :160]
DISC = np.hypot(ROWS - 60, COLUMNS - 80) < 45


def test_a_shaded_scan_of_tinted_paper_is_evened_out():
    ink = (ROWS % 12 < 3) & (COLUMNS % 10 < 7)
    page = np.where(ink, 90, 230) * np.exp(-COLUMNS / 150)
    scan = page[..., None] * [1, 0.96, 0.85] + np.random.default_rng(0).normal(0, 2, (120, 160, 3))
    assert np.mean((segment_image(scan, 2).labels == 0) == ink) > 0.99


def test_a_colour_film_gets_no_field():
    frame = np.stack([DISC * 200, COLUMNS, ROWS], axis=-1).astype(np.uint8)
    assert segment_image(np.stack([frame] * 5)).bias_degree is None


@pytest.mark.parametrize(
    "mask",
    [
        ndimage.gaussian_filter(DISC * 1.0, 2),
        ndimage.gaussian_filter(DISC * 255, 2).astype(np.uint8),
        DISC * (1 + COLUMNS // 4),
        DISC * np.random.default_rng(0).uniform(0.01, 1, DISC.shape),
    ],
    ids=["probabilities", "resampled", "atlas", "stripped image"],
)
def test_a_soft_edge_does_not_widen_a_mask(mask):
    found = segment_image(ROWS // 20 % 2 * 100.0, 2, mask).mask
    assert np.mean(found != DISC) < 0.002
