"""Timings through the interfaces that users call, as ratios from one run. Run `python -m benchmarks`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))  # servers and clusters start as in the tests
