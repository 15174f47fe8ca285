"""Runs a command, and prints its figures and output as JSON.

A process's peak memory starts at its parent's, so the parent must be one as small as this.
"""

import json
import resource
import subprocess
import sys
from time import perf_counter

PEAK_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes in one of ru_maxrss

if __name__ == "__main__":
    start = perf_counter()
    process = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
    wall, peak = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * PEAK_UNIT
    print(json.dumps({"wall": wall, "peak": peak, "out": process.stdout}))
    sys.exit(process.returncode)
