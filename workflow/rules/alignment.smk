"""From recordings to words, fixation windows, and the gaze of each word."""

LEXICON = "artifacts/corpus/lexicon.parquet"
TRIALS = "artifacts/aligned/trials.parquet"
WORDS = "artifacts/aligned/words.parquet"
WORD_GAZE = "artifacts/aligned/word_gaze.parquet"
ALIGNMENT_QUALITY = "artifacts/aligned/alignment_quality.parquet"
GAZE_QUALITY = "artifacts/aligned/gaze_quality.parquet"
EXCLUSIONS = "artifacts/aligned/exclusions.parquet"
COMPUTED, SAMPLES = S.alignments == "computed", S.gaze == "samples"

TRIAL_INFO = "artifacts/aligned/trial_info.parquet"
HAS_LEXICON = COMPUTED and not S.speech.aligner and not (ENTRIES and all(entry.words_file for entry in ENTRIES))
# With word times from elsewhere, a trial's words are known only once they have been cut to its time.
TEXT_TRIALS = TRIALS if any(entry.words_file for entry in ENTRIES) else CORPUS_TRIALS


def shard_of(table):
    return f"artifacts/corpus/{table}/{{shard}}.parquet"


def raw_files(*columns):
    files = {}
    for entry in ENTRIES:
        files.setdefault(SHARD_OF[entry.participant], set()).update(getattr(entry, c) for c in columns)
    return made_by_you(lambda w: sorted(files.get(w.shard, ())))


rule lexicon:
    input:
        recordings=shards(RECORDINGS),
        raw=made_by_you([S.corrections.pronunciations]),
        recipe=recipe("lexicon"),
    output:
        lexicon=LEXICON,
        dictionary="artifacts/corpus/lexicon.dict",
        shards=shards(shard_of("lexicons")),
    params:
        call=steps.speech.steps.write_lexicon,
        language=S.language,
        speech=S.speech,
        overrides=S.corrections.pronunciations,
    log: "logs/lexicon.log"
    resources: **needs()
    shell: RUN


rule align:
    input:
        recordings=RECORDINGS,
        lexicon=when(HAS_LEXICON, shard_of("lexicons")),
        timing=when(any(entry.audio_onset for entry in ENTRIES), shard_of("timing")),
        raw=raw_files("audio", "words_file"),
        recipe=recipe("align"),
    output:
        words=shard_of("words"),
        quality=shard_of("word_scores"),
        exclusions=shard_of("not_aligned"),
    params:
        call=steps.speech.steps.align_participant,
        language=S.language,
        speech=S.speech,
    log: "logs/align/{shard}.log"
    resources: **needs(minutes=60)
    shell: RUN


rule collect_words:
    input:
        trials=CORPUS_TRIALS,
        shards=shards(shard_of("words")) if COMPUTED else [IMPORTED_WORDS],
        scores=when(COMPUTED, shards(shard_of("word_scores"))),
        raw=made_by_you([S.corrections.textgrids]),
        recipe=recipe("collect_words"),
    output:
        words=WORDS,
        quality=ALIGNMENT_QUALITY,
    params:
        call=steps.speech.collect.collect_words,
        textgrids=S.corrections.textgrids,
        suspects=S.suspects,
    log: "logs/collect_words.log"
    priority: 3
    resources: **needs()
    shell: RUN


rule gaze_shifts:
    input:
        recordings=shards(RECORDINGS),
        dropped=NOT_INGESTED,
        raw=made_by_you([S.corrections.gaze]),
        recipe=recipe("gaze_shifts"),
    output:
        shards=shards(shard_of("shifts")),
    params:
        call=steps.corpora.corrections.write_shifts,
        corrections=S.corrections.gaze,
    log: "logs/gaze_shifts.log"
    resources: **needs()
    shell: RUN


rule windows:
    input:
        recordings=RECORDINGS,
        shifts=shard_of("shifts"),
        raw=raw_files("gaze"),
        recipe=recipe("windows"),
    output:
        windows=shard_of("windows"),
        quality=shard_of("window_counts"),
        timing=shard_of("timing"),
        exclusions=shard_of("no_windows"),
    params:
        call=steps.gaze.steps.write_windows,
        screen=S.screen,
        detection=S.detection,
        trackers=lambda _: S.trackers,
    log: "logs/windows/{shard}.log"
    resources: **needs(2000, 30)
    shell: RUN


rule word_gaze:
    input:
        corpus_trials=CORPUS_TRIALS,
        words=WORDS,
        word_quality=ALIGNMENT_QUALITY,
        boxes=BOXES,
        dropped=[NOT_INGESTED, *when(COMPUTED, shards(shard_of("not_aligned"))), *when(SAMPLES, shards(shard_of("no_windows")))],
        windows=when(SAMPLES, shards(shard_of("windows"))),
        window_counts=when(SAMPLES, shards(shard_of("window_counts"))),
        timing=when(SAMPLES, shards(shard_of("timing"))),
        sheet_info=SHEET_INFO,
        object_gaze=when(not SAMPLES, OBJECT_GAZE),
        imported_words=when(not SAMPLES, IMPORTED_WORDS),
        raw=made_by_you([S.corrections.exclude]),
        recipe=recipe("word_gaze"),
    output:
        trials=TRIALS,
        word_gaze=WORD_GAZE,
        gaze_quality=GAZE_QUALITY,
        exclusions=EXCLUSIONS,
        trial_info=TRIAL_INFO,
    params:
        call=steps.gaze.word_gaze.join_words_and_gaze,
        exclude=S.corrections.exclude,
        max_excluded_share=S.max_excluded_share,
    log: "logs/word_gaze.log"
    priority: 3  # so that the word prior's long job, which all training waits for, does not start last
    resources: **needs(2000)
    shell: RUN
