import pandas as pd
import pytest

from pipeline.corpus.tokens import tokenize
from pipeline.public.sources import manifest


def test_every_transcript_is_a_trial_or_an_exclusion(didec):
    trials, excluded = pd.read_parquet(didec.trials), pd.read_parquet(didec.exclusions)
    assert (len(trials), len({*trials.trial, *excluded.trial})) == (4548, 4604)
    assert excluded.reason.value_counts().to_dict() == {
        "not_aligned": 38,
        "no_gaze": 13,
        "empty_transcript": 5,
    }
    assert set(excluded.participant[excluded.reason == "no_gaze"]) <= {"43", "47", "49"}
    assert set(trials.participant) == set(manifest()["didec"].participants)


def test_the_words_are_the_paper_s(didec):
    trials = pd.read_parquet(didec.trials)
    lengths = trials.words.map(len)
    assert (lengths.sum(), lengths.max()) == (59_197, 53)
    assert lengths[trials.split == "test"].mean() == pytest.approx(12.27, abs=0.005)
    # The authors split "auto´s" in two; we read that accent as the apostrophe that it stands for.
    texts = trials.transcript.str.replace("´", " ")
    assert (texts.map(tokenize) == trials.words.map(list)).sum() == 4507


def test_the_gaze_is_all_there(didec):
    gaze = pd.read_parquet(didec.object_gaze)
    assert (len(gaze), (gaze.objects.map(len) == 0).sum()) == (125_927, 37_565)
    assert len(gaze[["trial", "position"]].drop_duplicates()) == 24_865
    boxes = pd.read_parquet(didec.boxes)
    fixated = gaze[["image", "objects", "labels"]].explode(["objects", "labels"]).dropna()
    assert set(fixated.itertuples(index=False, name=None)) <= set(
        zip(boxes.image, boxes.object, boxes.label, strict=True)
    )
