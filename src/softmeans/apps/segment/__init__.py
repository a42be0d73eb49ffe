"""Segmentation of images and volumes."""

from softmeans.apps.segment.pipeline import segment_image
from softmeans.apps.segment.result import Segmentation

__all__ = ["Segmentation", "segment_image"]
