"""`python -m zoo.cli.worker JOB...`: one of the processes of `zoo ablate --jobs N`."""

import sys
from pathlib import Path

from zoo.cli.main import guarded
from zoo.cli.process import prepare_process

if __name__ == "__main__":
    prepare_process()
    from zoo.experiments.jobs import Job, work

    try:
        sys.exit(guarded(lambda: work([Job(Path(config)) for config in sys.argv[1:]], quiet=True)))
    except KeyboardInterrupt:
        sys.exit(130)
