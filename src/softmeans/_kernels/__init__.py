"""Compiled code: the stages of a pass, and the fused loop that runs them."""

from collections.abc import Callable

# Each is called once, when a loop is first found missing from the cache.
before_compiling: list[Callable[[], None]] = []
