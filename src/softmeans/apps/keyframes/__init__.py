"""Key frames of a video: the job behind ``softmeans keyframes``."""

from softmeans.apps.keyframes.extract import extract_keyframes
from softmeans.apps.keyframes.result import Keyframes

__all__ = ["Keyframes", "extract_keyframes"]
