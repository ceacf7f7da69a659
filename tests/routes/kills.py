"""Kills a run 20 times, cuts a checkpoint short and fills the disk. metrics.csv must not change."""

import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from survdescent.core.files import Archive

HERE = Path(__file__).resolve().parent
METRICS = "results/killed/metrics.csv"
DISK_BYTES = 20_000_000
# So that the kills reach every stage, however fast the machine is.
KILLS = {"preparing": 4, "training": 12, "handing in": 1, "reporting": 3}


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder, self.log = folder, folder.with_suffix(".log")
        self.trained = folder / "results/_store/trained"
        self.command = ["snakemake", f"--snakefile={HERE.parents[1]}/Snakefile", "--cores=1"]
        self.command += [f"--configfile={HERE}/kills.yaml", f"--directory={folder}"]

    def start(self, *options: str) -> psutil.Popen:
        with self.log.open("w") as log:
            return psutil.Popen([*self.command, *options], stdout=log, stderr=log, start_new_session=True)

    def finish(self, *options: str) -> str:
        assert self.start(*options).wait() == 0, self.log.read_text()
        return self.log.read_text()

    def checkpoints(self) -> dict[Path, int]:
        """The epoch of each."""
        epochs = {}
        for path in self.trained.glob("*/*.checkpoint/[0-9]*.npz"):
            with suppress(FileNotFoundError), Archive(path) as archive:
                epochs[path] = archive.header["epoch"]
        return epochs

    def finished(self) -> set[Path]:
        return set(self.trained.glob("*/seeds-*.npz"))

    def kill_when(self, ready: Callable[[], object], delay: float) -> str:
        """SIGKILL for Snakemake and its jobs, then the first half of the documented restart."""
        process = self.start()
        while not ready():
            assert process.poll() is None, f"The run ended before its kill:\n{self.log.read_text()}"
            time.sleep(0.02)
        time.sleep(delay)
        assert process.poll() is None, "The run ended before its kill."
        victims = [process, *process.children(recursive=True)]
        os.killpg(process.pid, signal.SIGKILL)
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                victim.kill()
        process.wait()
        printed = self.log.read_text()
        self.finish("--unlock")
        return printed

    def kill_in_training(self, delay: float) -> str:
        before = self.checkpoints().items()
        return self.kill_when(lambda: self.checkpoints().items() - before, delay)

    def says(self, pattern: str) -> Callable[[], object]:
        return lambda: re.search(pattern, self.log.read_text())


def kill_repeatedly(run: Run, chance: random.Random) -> None:
    for _ in range(KILLS["preparing"]):
        run.kill_when(run.says("Building DAG"), chance.uniform(0, 1.5))
    resumed = 0
    for _ in range(KILLS["training"]):
        saved = run.checkpoints()
        printed = run.kill_in_training(chance.uniform(0, 0.3))
        for path, epoch in re.findall(r"Resuming (\S+) at epoch (\d+)", printed):
            assert saved[run.folder / path] == int(epoch), printed
            resumed += 1
        assert "starting this stack again" not in printed, printed
    assert resumed >= KILLS["training"] / 2, f"Only {resumed} restarts resumed a checkpoint."
    print(f"{resumed} restarts resumed in mid-training, each at the epoch last saved.")
    for _ in range(KILLS["handing in"]):  # The archive is written, and its job has not ended.
        before = run.finished()
        run.kill_when(lambda before=before: run.finished() - before, 0)
    for _ in range(KILLS["reporting"]):
        run.kill_when(run.says(r"rule (aggregate|figure|page):"), chance.uniform(0, 1.5))


def cut_a_checkpoint(run: Run) -> None:
    run.kill_in_training(0)
    for path in run.checkpoints():
        os.truncate(path, path.stat().st_size // 2)
    print(re.findall(r".* is damaged.*", run.kill_when(run.says("is damaged"), 0))[0])


def fill_the_disk(run: Run) -> None:
    """With one block finished and the other part-way."""
    run.kill_when(run.finished, 0)
    run.kill_in_training(0)
    kept = {path: path.read_bytes() for path in (*run.finished(), *run.checkpoints())}
    filler = run.folder / "results/filler"
    with suppress(OSError):
        filler.write_bytes(bytes(DISK_BYTES))
    assert run.start().wait() == 1
    printed = run.log.read_text()
    assert "Traceback" not in printed, printed
    print(re.findall(r"Error: Could not write .*No space left.*", printed)[0])
    assert {path: path.read_bytes() for path in kept} == kept
    filler.unlink()


def main(scratch: Path, seed: int) -> None:
    print(f"`make test-kills SEED={seed}` draws the same delays.")
    unbroken, killed, harmed = (Run(scratch / name) for name in ("unbroken", "killed", "harmed"))
    unbroken.finish(METRICS)
    expected = (unbroken.folder / METRICS).read_bytes()

    kill_repeatedly(killed, random.Random(seed))
    killed.finish()
    assert (killed.folder / METRICS).with_name("report.html").exists()
    assert (killed.folder / METRICS).read_bytes() == expected
    print(f"After {sum(KILLS.values())} kills, metrics.csv is the same bit for bit.")

    (harmed.folder / "results").mkdir(parents=True)
    subprocess.run(
        ["mount", "-ttmpfs", f"-osize={DISK_BYTES}", "disk", harmed.folder / "results"], check=True
    )
    try:
        cut_a_checkpoint(harmed)
        fill_the_disk(harmed)
        harmed.finish(METRICS)
        assert (harmed.folder / METRICS).read_bytes() == expected
    finally:
        subprocess.run(["umount", "--lazy", harmed.folder / "results"], check=True)
    print("After a truncated checkpoint and a full disk, metrics.csv is the same bit for bit.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else random.randrange(10**6))
