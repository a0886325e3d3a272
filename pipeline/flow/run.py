"""Runs one job: `python -m pipeline.flow.run RECIPE LOG RULE CORES`."""

import gc
import importlib
import inspect
import json
import logging
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import get_args

from pipeline import __version__
from pipeline.common.errors import GazecapError, describe
from pipeline.common.files import atomic, value_digest, write_json
from pipeline.common.plugins import PLUGINS
from pipeline.common.usage import ARITHMETIC, RECORDINGS, TOOLS, watching
from pipeline.flow.job_log import COMPUTES, STANDS, has_console, logged, start_log
from pipeline.flow.scratch import Scratch, lock_of, prepare_scratch
from pipeline.hardware.machine import peak_memory_mb, processor
from pipeline.layout import REPORTS
from pipeline.records.checksums import Checksums
from pipeline.records.code import Code, Loaded, as_recorded, our_loaded_modules, places_of_loaded_modules
from pipeline.records.lineage import Lineage
from pipeline.records.record import (
    FIELD_MARK,
    FORMAT_VERSION,
    NOT_ARGUMENTS,
    CompleteRecord,
    Job,
    listed,
    read_record,
)
from pipeline.records.tools import version_of
from pipeline.records.witness import Openings, Witness, code_as_loaded

log = logging.getLogger("pipeline.flow")
CLOCK_TICK_NS = 20_000_000  # a file's change time can lag the clock by this much
STARTED_NS = time.time_ns() - CLOCK_TICK_NS
LIBRARIES = ("torch", "torchvision", "transformers", "gensim", "pocketsphinx", "numpy", "scipy", "snakemake")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
NOTES_ON_WEIGHTS = ("weights_sha256", "precision", "device", "vectors")
TEXTS_TO_WRITE_ON = (".docx", ".tex", ".txt")
REASONS_LOGGED = 5
NEW_OBJECTS_BEFORE_COLLECTING = 50_000  # with Python's own 700, a figure spends a tenth of its time on that
# The workflow sets this. Jobs inherit it, also on a cluster, where their own Snakemake is always told to force.
FORCED = "GAZECAP_FORCED"  # the rules and files that the user forced, as JSON, or EVERY_JOB
EVERY_JOB = "*"
Files = dict[str, str | list[str]]  # a path or a list of paths, by name


def _field_defaults(parameter: inspect.Parameter) -> Mapping[str, object]:
    """Those of the NamedTuple that the parameter takes. Its type may be written `Files` or `Files | None`."""
    record, *_ = get_args(parameter.annotation) or [parameter.annotation]
    return getattr(record, "_field_defaults", {})


def _without_empty_optional(fields: Files, parameter: inspect.Parameter) -> Files:
    defaults = _field_defaults(parameter)
    optional = {name for name, default in defaults.items() if default is None}
    return {name: paths for name, paths in fields.items() if paths or name not in optional}


def _file_arguments(job: Job, parameters: Mapping[str, inspect.Parameter]) -> dict[str, object]:
    """The job's files by argument. Those that a rule gave with `fields` become one record.

    Snakemake writes "no file" as an empty list. An argument or a field whose default is None then keeps that.
    """
    arguments: dict[str, object] = {}
    fields_by_argument: dict[str, Files] = {}
    for name, paths in {**job.inputs, **job.outputs}.items():
        argument, _, field = name.partition(FIELD_MARK)
        if field:
            fields_by_argument.setdefault(argument, {})[field] = paths
        elif paths or parameters[argument].default is not None:
            arguments[argument] = paths
    for argument, fields in fields_by_argument.items():
        parameter = parameters[argument]
        if any(fields.values()) or parameter.default is not None:
            arguments[argument] = _without_empty_optional(fields, parameter)
    return arguments


def _function_of(job: Job) -> Callable[..., None]:
    module, _, function_name = job.call.partition(":")
    function = getattr(importlib.import_module(module), function_name)
    gc.freeze()
    gc.set_threshold(NEW_OBJECTS_BEFORE_COLLECTING)
    gc.enable()
    return function


def call(job: Job, function: Callable[..., None], scratch: Scratch | None) -> None:
    """Pydantic turns each argument into the type that the function declares."""
    from pydantic import validate_call

    parameters = inspect.signature(function, eval_str=True).parameters
    files = _file_arguments(job, parameters)
    settings = {name: setting for name, setting in job.settings.items() if name not in NOT_ARGUMENTS}
    scratch_paths = {name: getattr(scratch, name) for name in Scratch._fields if name in parameters}
    validate_call(function)(**files, **settings, **scratch_paths)


def _keep_edited(job: Job, checksum: Checksums) -> None:
    """People write on in a text. And a job replaces its folder whole, with any file that someone has saved there."""
    record = read_record(job.record)
    if not record:
        return
    for name, recorded_digest in record["outputs"].items():
        path = Path(name)
        is_text = path.is_file() and path.suffix in TEXTS_TO_WRITE_ON
        if not (is_text or path.is_dir()) or checksum(name) == recorded_digest:
            continue
        copy = path.with_stem(f"{path.stem}-as-edited-{time.strftime('%Y%m%d-%H%M%S')}")
        with atomic(copy) as partial:
            if is_text:
                shutil.copyfile(path, partial)
            else:
                shutil.copytree(path, partial)
        log.warning(
            "gazecap: %s had been changed by hand. It is made anew, and %s has it as it was", name, copy
        )


def _weights(job: Job) -> dict[str, str]:
    """The pretrained weights, precision and word vectors that the job's first table names in its metadata."""
    table_files = [Path(path) for path in listed(job.outputs) if path.endswith(".parquet")]
    if not table_files:
        return {}
    from pipeline.tables import read_notes

    notes = read_notes(table_files[0])
    return {key: notes[key] for key in NOTES_ON_WEIGHTS if key in notes}


def _record_of(job: Job, loaded: Loaded, witness: Witness, checksum: Checksums) -> CompleteRecord:
    """What a job that has just run really used."""
    inputs = dict.fromkeys(listed(job.inputs))
    is_report = job.record.is_relative_to(REPORTS)
    modules = code_as_loaded(job.call, loaded, STARTED_NS)
    record: CompleteRecord = {
        "format": FORMAT_VERSION,
        "version": __version__,
        "rule": job.rule,
        "call": job.call,
        "code": value_digest(modules),
        "modules": modules,
        "module_files": as_recorded(loaded.places),
        "opened": loaded.opened,
        "written": list(loaded.written),
        "settings": job.settings,
        "arguments": job.inputs,
        "inputs": witness.checksums(inputs),
        "watched": witness.others(inputs),
        "outputs": {path: checksum(path) for path in listed(job.outputs)},
        # A report that copies the recordings must not outlast them.
        "recordings": [] if is_report else sorted(RECORDINGS),
        "tools": {tool: version_of(tool, checksum) for tool in sorted(TOOLS)},
        "weights": _weights(job),
        "processor": processor(),
        "arithmetic": sorted(ARITHMETIC),
        "libraries": {name: metadata.version(name) for name in LIBRARIES},
    }
    if is_report:
        record["made_from"] = Lineage().of(record)
    return record


def _compute(job: Job, checksum: Checksums, forced: bool) -> None:
    """Runs the job's function, and writes its record."""
    witness = Witness(checksum)
    for name in listed(job.inputs):
        witness.note(name)
    _keep_edited(job, checksum)
    openings = Openings()
    scratch = None
    with watching(witness.note):
        function = _function_of(job)
    if not set(Scratch._fields).isdisjoint(inspect.signature(function).parameters):
        scratch = prepare_scratch(job, witness.checksums(listed(job.inputs)), forced)
    with watching(witness.note):
        call(job, function, scratch)
    loaded = openings.with_modules(our_loaded_modules(), places_of_loaded_modules(PLUGINS))
    write_json(job.record, _record_of(job, loaded, witness, checksum))
    if scratch:
        scratch.resume.unlink(missing_ok=True)


def _is_forced(job: Job) -> bool:
    forced_names = json.loads(os.environ.get(FORCED, "[]"))
    return any(name in forced_names for name in (EVERY_JOB, job.rule, *listed(job.outputs)))


def execute(job: Job) -> None:
    """Computes only if it has to, since Snakemake also starts a job whose inputs merely have a newer date."""
    checksum = Checksums()
    forced = _is_forced(job)
    reasons = ["forced"] if forced else job.why_stale(checksum, Code())
    if reasons:
        log.info("%s %s (%s)", COMPUTES, job.call, "; ".join(reasons[:REASONS_LOGGED]))
        _compute(job, checksum, forced)
    else:
        log.info(STANDS)
        if record := Lineage().renewed(job):
            write_json(job.record, record)
    checksum.save()


def _limit_threads(cores: str) -> None:
    """Snakemake sets these variables to the job's threads, which -j does not limit under a profile that has `cores`."""
    from_snakemake = os.environ.get("OMP_NUM_THREADS", cores)
    threads = min(cores, from_snakemake, key=int)
    for variable in THREAD_VARIABLES:
        os.environ[variable] = threads


def main(recipe: str, log_file: str, rule: str, cores: str) -> int:
    _limit_threads(cores)
    os.utime(recipe)  # it may have been dated ahead, to be newer than an output from the future
    start_log(Path(log_file))
    job = Job(**json.loads(Path(recipe).read_bytes())["job"])
    started = time.monotonic()
    try:
        if job.rule != rule:
            raise GazecapError(
                f'The rule {rule} has the recipe of {job.rule}; give it recipe=recipe("{rule}")'
            )
        with lock_of(job):
            execute(job)
    except (GazecapError, OSError) as error:
        message = f"gazecap: {describe(error)}"
        log.error(message)
        if has_console() and not logged(Path(log_file), "ERROR"):  # the disk is full
            print(message, file=sys.stderr)
        return 2
    except (Exception, SystemExit):  # a user's code may call sys.exit, which must not pass for success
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
    # Ctrl-C ends it without a traceback. The next run clears what was half written.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # until the job has loaded the libraries, which leave no garbage
    status = main(*sys.argv[1:])
    gc.freeze()  # or the exit would go through all their objects once more
    sys.exit(status)
