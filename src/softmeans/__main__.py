"""``python -m softmeans``."""

import sys

from softmeans.cli import main

if __name__ == "__main__":
    sys.exit(main())
