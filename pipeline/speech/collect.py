"""All trials' words in one table, with the user's corrections; and their export to Praat."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline import tables
from pipeline.common.files import atomic
from pipeline.reading.accounts import Account
from pipeline.settings.speech import Suspects
from pipeline.speech.quality import flags
from pipeline.speech.textgrid import file_stem, read_corrections, write_textgrid
from pipeline.speech.word_rows import account_for_words


def collect_words(
    trials: Path,
    shards: list[Path],
    scores: list[Path],
    textgrids: Path,
    suspects: Suspects,
    words: Path,
    quality: Path,
    recordings: Sequence[Path] = (),
    dropped: Path | None = None,
) -> None:
    """Joins the `shards` of words and of their `scores`, under the corrections in the folder `textgrids`.
    `quality` gets the flags.

    Only this job sees all the `recordings`, and the trials that were `dropped` before them. So it is here that a row
    of words that is no trial's comes to light.
    """
    account = Account()
    recorded = tables.read_tables(recordings, tables.RECORDINGS)
    left_out = tables.read_tables([dropped] if dropped else [], tables.EXCLUSIONS)
    account_for_words(list(recorded.itertuples()), account, list(left_out.itertuples()))
    account.warn()
    spoken = tables.read_tables(shards, tables.WORDS)
    grids = read_corrections(textgrids, tables.read_table(trials).trial)
    spans = [(trial, n, *span) for trial, grid in grids.items() for n, span in enumerate(grid)]
    fixes = tables.to_arrow(pd.DataFrame(spans, columns=tables.WORDS.names), tables.WORDS).to_pandas()
    spoken = pd.concat([spoken[~spoken.trial.isin(fixes.trial)], fixes]).sort_values(["trial", "position"])
    tables.write_table(words, spoken, tables.WORDS)

    computed = tables.read_tables(scores, tables.ALIGNMENT_QUALITY).set_index("trial").to_dict("index")
    imported, rows = {"origin": "imported", "score": np.nan, "on_silence": False}, []
    durations, letters = (spoken.end_s - spoken.start_s).to_numpy().round(6), spoken.word.str.len().to_numpy()
    for trial, own in spoken.groupby("trial").indices.items():
        row = computed.get(trial, imported) | {"trial": trial, "longest_word_s": durations[own].max()}
        if trial in grids:  # a person has looked at it
            row |= {"origin": "corrected", "score": None, "on_silence": False, "flags": []}
        else:
            heard = row.get("other_speech_s", 0.0), bool(row["on_silence"])
            row["flags"] = flags(durations[own], letters[own].sum(), row["score"], suspects, *heard)
        rows.append(row)
    judged = pd.DataFrame(rows, columns=tables.ALIGNMENT_QUALITY.names)
    tables.write_table(quality, judged, tables.ALIGNMENT_QUALITY)


def export_textgrids(words: Path, quality: Path, folder: Path) -> None:
    """Writes each trial into `folder`. `quality` says how long its audio is."""
    spoken = tables.read_table(words)
    seconds = tables.read_table(quality).set_index("trial").audio_s.fillna(0)
    spans = spoken[["word", "start_s", "end_s"]].to_numpy()
    with atomic(folder) as partial:
        partial.mkdir()
        for trial, rows in spoken.groupby("trial").indices.items():
            write_textgrid(partial / f"{file_stem(trial)}.TextGrid", spans[rows], seconds[trial])
