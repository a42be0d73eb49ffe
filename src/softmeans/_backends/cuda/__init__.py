"""Passes on an NVIDIA GPU. The kernels are compiled from the same stages as on the processor."""
