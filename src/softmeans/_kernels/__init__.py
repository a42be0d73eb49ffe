"""Compiled code: the stages of a pass, and the fused loop that runs them."""
