"""From recordings to words, fixation windows, and the gaze of each word."""

LEXICON = "artifacts/corpus/lexicon.parquet"
TRIALS = "artifacts/aligned/trials.parquet"
WORDS = "artifacts/aligned/words.parquet"
WORD_GAZE = "artifacts/aligned/word_gaze.parquet"
ALIGNMENT_QUALITY = "artifacts/aligned/alignment_quality.parquet"
GAZE_QUALITY = "artifacts/aligned/gaze_quality.parquet"
EXCLUSIONS = "artifacts/aligned/exclusions.parquet"
COMPUTED, SAMPLES = S.alignments == "computed", S.gaze == "samples"


def shard_of(table):
    return f"artifacts/corpus/{table}/{{shard}}.parquet"


rule lexicon:
    input:
        recordings=shards(RECORDINGS),
    output:
        lexicon=LEXICON,
        dictionary="artifacts/corpus/lexicon.dict",
        shards=shards(shard_of("lexicons")),
    params:
        call="speech.steps:write_lexicon",
        language=S.language,
        speech=S.speech,
        overrides=S.corrections.pronunciations,
    log: "logs/lexicon.log"
    resources: **needs()
    shell: RUN


rule align:
    input:
        recordings=RECORDINGS,
        lexicon=shard_of("lexicons"),
    output:
        words=shard_of("words"),
        quality=shard_of("word_scores"),
        exclusions=shard_of("not_aligned"),
    params:
        call="speech.steps:align_participant",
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
    output:
        words=WORDS,
        quality=ALIGNMENT_QUALITY,
    params:
        call="speech.collect:collect_words",
        textgrids=S.corrections.textgrids,
        suspects=S.suspects,
    log: "logs/collect_words.log"
    priority: 2
    resources: **needs()
    shell: RUN


rule windows:
    input:
        recordings=RECORDINGS,
    output:
        windows=shard_of("windows"),
        quality=shard_of("window_counts"),
        exclusions=shard_of("no_windows"),
    params:
        call="gaze.steps:write_windows",
        screen=S.screen,
        detection=S.detection,
    log: "logs/windows/{shard}.log"
    resources: **needs(2000, 30)
    shell: RUN


rule word_gaze:
    input:
        corpus_trials=CORPUS_TRIALS,
        words=WORDS,
        boxes=BOXES,
        dropped=[NOT_INGESTED, *when(COMPUTED, shards(shard_of("not_aligned"))), *when(SAMPLES, shards(shard_of("no_windows")))],
        windows=when(SAMPLES, shards(shard_of("windows"))),
        window_counts=when(SAMPLES, shards(shard_of("window_counts"))),
        object_gaze=when(not SAMPLES, OBJECT_GAZE),
        imported_words=when(not SAMPLES, IMPORTED_WORDS),
    output:
        trials=TRIALS,
        word_gaze=WORD_GAZE,
        gaze_quality=GAZE_QUALITY,
        exclusions=EXCLUSIONS,
    params:
        call="gaze.word_gaze:join_words_and_gaze",
        exclude=S.corrections.exclude,
        max_excluded_share=S.max_excluded_share,
    log: "logs/word_gaze.log"
    priority: 2
    resources: **needs(2000)
    shell: RUN
