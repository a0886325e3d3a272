"""Which participants are processed in one job. Their tables are called a shard."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping

from pipeline.study.sheet import Entry


def shard_name(participant: str) -> str:
    """A name that is safe in a path, a shell and a wildcard, on file systems that ignore case too."""
    if re.fullmatch(r"[a-z0-9_]{1,40}", participant):
        return participant
    digest = hashlib.sha256(participant.encode()).hexdigest()
    return f"{re.sub('[^a-z0-9]', '', participant.lower())[:20]}-{digest[:8]}"


def shards_of(participants: Collection[str], max_jobs: int | None) -> dict[str, str]:
    """Each participant's job. Starting one takes over a second, so many participants share a few, by their ids."""
    if not max_jobs or len(participants) <= max_jobs:
        return {participant: shard_name(participant) for participant in sorted(participants)}
    numbers = {p: int(hashlib.sha256(p.encode()).hexdigest(), 16) % max_jobs for p in sorted(participants)}
    return {participant: f"group-{number + 1}" for participant, number in numbers.items()}


def joined_by_gaze(entries: Iterable[Entry], shard_of: Mapping[str, str]) -> dict[str, str]:
    """For each shard, the first of those to which shared gaze files tie it."""
    job_of, first_with = {shard: shard for shard in shard_of.values()}, dict[str, str]()
    for gaze, shard in dict.fromkeys((e.gaze, shard_of[e.participant]) for e in entries if e.gaze):
        kept, dropped = sorted((job_of[first_with.setdefault(gaze, shard)], job_of[shard]))
        if kept != dropped:
            job_of = {own: kept if job == dropped else job for own, job in job_of.items()}
    return job_of
