"""From a table to segments, a report and a reusable model.

Names are imported on first use, so that the command line can read the options without delay.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
