"""Runs one job: `python -m pipeline.flow.run JOB LOG`."""

import importlib
import inspect
import json
import logging
import sys
import time
from pathlib import Path

from filelock import FileLock

from pipeline import __version__
from pipeline.errors import GazecapError, describe
from pipeline.files import value_digest, write_json
from pipeline.flow.checksums import Checksums
from pipeline.flow.lineage import lineage
from pipeline.flow.machine import peak_memory_mb
from pipeline.flow.records import FORMAT_VERSION, Job, Record, listed, read_record
from pipeline.layout import DOWNLOADS, REPORTS, SCRATCH

log = logging.getLogger("pipeline.flow")


def call(job: Job, resume: Path) -> list[Path]:
    """A step returns the files that it read, or looked for, beyond its inputs."""
    from pydantic import validate_call

    module, _, name = job.call.partition(":")
    function = getattr(importlib.import_module(module), name)
    parameters = inspect.signature(function).parameters
    # Snakemake writes "no file" as an empty list.
    files = {k: v for k, v in {**job.inputs, **job.outputs}.items() if v or parameters[k].default is not None}
    extra = {"resume": resume} if "resume" in parameters else {}
    return validate_call(function)(**files, **job.settings, **extra) or []


def execute(job: Job) -> None:
    checksum, started = Checksums(), time.time_ns()
    reason = job.why_stale(checksum)
    recipe = job.recipe(checksum)
    resume = SCRATCH / "resume" / f"{value_digest(recipe)[:32]}.safetensors"
    record: Record = {"format": FORMAT_VERSION, "version": __version__, "rule": job.rule} | recipe
    if reason is None:
        log.info("The inputs came out byte-identical, so the outputs stand")
        record = read_record(job.record) or record
    else:
        log.info("Running %s (%s)", job.call, reason)
        record["watched"] = {}
        for path in call(job, resume):
            checksum.latest_change_ns = 0
            digest = checksum(path)
            fetched = path.is_relative_to(DOWNLOADS / "didec")  # the job itself may have downloaded it
            record["watched"][str(path)] = (
                digest if checksum.latest_change_ns < started or fetched else "changing"
            )
        record["outputs"] = {path: checksum(path) for path in listed(job.outputs)}
        record["weights"] = _weights(job)
    record["upstream"] = job.upstream
    if job.record.is_relative_to(REPORTS):
        record["made_from"] = lineage(record)
    write_json(job.record, record)
    resume.unlink(missing_ok=True)
    checksum.save()


def _weights(job: Job) -> dict[str, str]:
    """The pretrained weights, precision and word vectors that the job's tables name in their metadata."""
    paths = [Path(path) for path in listed(job.outputs) if path.endswith(".parquet")]
    if not paths:
        return {}
    from pipeline.tables import read_notes

    notes = read_notes(paths[0])
    return {key: notes[key] for key in ("weights_sha256", "precision", "device", "vectors") if key in notes}


def main(job_file: str, log_file: str) -> int:
    console = logging.StreamHandler()
    console.setLevel(logging.WARNING)
    handlers: list[logging.Handler] = [logging.FileHandler(log_file, "w", encoding="utf-8"), console]
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", handlers=handlers)
    logging.getLogger("pipeline").setLevel(logging.INFO)
    logging.raiseExceptions = False  # on a full disk, the log's own failure would bury the message
    job, started = Job(**json.loads(Path(job_file).read_bytes())), time.monotonic()
    try:
        # A job that outlived a killed Snakemake may still be writing these outputs.
        (SCRATCH / "locks").mkdir(parents=True, exist_ok=True)
        with FileLock(SCRATCH / "locks" / value_digest(str(job.record))[:32]):
            execute(job)
    except (GazecapError, OSError) as error:
        log.error("gazecap: %s", describe(error) if isinstance(error, OSError) else error)
        return 2
    except Exception:
        log.exception("gazecap: an unexpected fault in the rule %s", job.rule)
        return 1
    log.info(
        "Done in %.1f s (%.1f s of CPU), %d MB",
        time.monotonic() - started,
        time.process_time(),
        peak_memory_mb(),
    )
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
