"""Running a sweep's jobs: in this process, side by side, or each as a `zoo fit` of several processes."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from datamodules.errors import require
from zoo.experiments import single
from zoo.runs.folder import Run
from zoo.runs.recorder import Diverged


@dataclass(frozen=True)
class Job:
    """One arm with one seed: the configuration `jobs/NAME.yaml`, which runs into the folder `NAME`."""

    config: Path

    @property
    def run(self) -> Run:
        """Its folder."""
        return Run(self.config.parent.parent / self.config.stem)

    @property
    def is_done(self) -> bool:
        """A run that diverged is a result too."""
        return self.run.summary.get("status") in ("finished", "diverged") and self.run.report.exists()

    def args(self) -> list[str]:
        """The arguments of `zoo fit` that start it, or continue it where it stopped."""
        last = self.run.checkpoint("last")
        if not last.exists():
            shutil.rmtree(self.run.path, ignore_errors=True)  # it stopped before it had anything to keep
        return [f"--config={self.config}", f"--run_dir={self.run.path}", *[f"--ckpt_path={last}"] * last.exists()]

    def announce(self, place: str) -> None:
        """Print how it ended."""
        summary = self.run.summary
        metric = summary.get("best/metric")
        score = f"{metric} {summary[metric]:.4f}" if metric and summary["status"] == "finished" else summary["status"]
        print(f"[{place}] {self.config.stem}: {score}, {summary['train/seconds']:.1f} s", file=sys.stderr, flush=True)


def work(jobs: Sequence[Job], distributed: bool = False, quiet: bool = False) -> None:
    """Run each job that is neither done nor taken by another process."""
    for number, job in enumerate(jobs, 1):
        with suppress(Timeout), FileLock(job.config.with_suffix(".lock"), timeout=0):
            if job.is_done:
                continue
            args = job.args() + ["--trainer.enable_progress_bar=false"] * quiet
            if distributed:  # each rank reruns its parent's command, which must therefore not be the sweep's
                _wait_for([_start("zoo", ["fit", *args], stdout=subprocess.DEVNULL)], [job])
            else:
                with suppress(Diverged):
                    single.fit(args)
            job.announce(f"{number}/{len(jobs)}")


def work_side_by_side(jobs: Sequence[Job], workers: int) -> None:
    """The same in several processes, each with its share of the cores and, where there are GPUs, one of them."""
    if all(job.is_done for job in jobs):
        return
    threads = str(max(1, torch.get_num_threads() // workers))
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), *sys.path[:1]]))
    shared = os.environ | {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads, "PYTHONPATH": path}
    configs = [str(job.config) for job in jobs]
    started = [
        _start("zoo.cli.worker", configs, env=shared | gpu_of(worker)) for worker in range(min(workers, len(jobs)))
    ]
    _wait_for(started, jobs)


def gpu_of(worker: int) -> dict[str, str]:
    """The environment in which a worker sees only its own GPU."""
    if not (count := torch.cuda.device_count()):
        return {}
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count)))).split(",")
    return {"CUDA_VISIBLE_DEVICES": visible[worker % count]}


def _start(module: str, args: list[str], **options: Any) -> subprocess.Popen:
    return subprocess.Popen([sys.executable, "-m", module, *args], **options)


def _wait_for(processes: list[subprocess.Popen], jobs: Sequence[Job]) -> None:
    """Ctrl-C or SIGTERM lets them save and stop first."""
    try:
        with _sigterm_exits():
            for process in processes:
                process.wait()
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.wait()
    require(all(job.is_done for job in jobs), "A run failed, as it says above. The same command continues the sweep.")


@contextmanager
def _sigterm_exits() -> Iterator[None]:
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
