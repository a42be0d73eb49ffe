"""Fuzzy and classic clustering behind one scikit-learn API.

Names are imported on first use, so importing the package loads and compiles nothing.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
