"""Starts a pytest-xdist worker isolated, which must happen before it has threads."""

import sys

from .isolation import isolate

if __name__ == "__main__":
    isolate()
    # The arguments are Python's own: -u -c CODE.
    exec(sys.argv[-1])
