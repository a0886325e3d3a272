"""In a study whose responses are scored: from the recordings to the words that the aligner gets."""

EXPECTED = "artifacts/corpus/expected.parquet"
HEARD = "artifacts/corpus/heard.parquet"
HEARING_THREADS = min(CORES, 8)
EXPECTS_AREA = OWN_AREAS and not any(entry.expected for entry in ENTRIES)


rule expected_names:
    input:
        trials=CORPUS_TRIALS,
        dropped=NOT_INGESTED,
        sheet_info=SHEET_INFO,
        recordings=shards(RECORDINGS),
        **fields("areas", **{name: when(EXPECTS_AREA, files) for name, files in AREA_FILES.items()}),
        timing=when(EXPECTS_AREA, gazed("timing")),
        raw=made_by_you(when(EXPECTS_AREA, [S.corrections.exclude])),
        recipe=recipe("expected_names"),
    output:
        expected=EXPECTED,
    params:
        call=steps.aligned.expected.write_expected,
        language=S.language,
        fillers=S.speech.fillers,
        role=S.responses.role,
        roles=S.study.roles,
        exclude=S.corrections.exclude,
    log: "logs/expected_names.log"
    priority: 3
    resources: **needs()
    shell: RUN


rule hear:
    input:
        recordings=shards(RECORDINGS),
        expected=EXPECTED,
        timing=when(CUTS_AUDIO, gazed("timing")),
        raw=made_by_you(sorted({entry.audio for entry in ENTRIES})),
        recipe=recipe("hear"),
    output:
        heard=HEARD,
    params:
        call=steps.responses.hearing.hear_responses,
        language=S.language,
        models=literal(S.responses.models),
        matching=S.responses.matching,
        fillers=S.speech.fillers,
    log: "logs/hear.log"
    priority: 3
    threads: HEARING_THREADS
    resources: **needs(4000, 240, cpu=HEARING_THREADS)
    shell: RUN


rule said:
    input:
        recordings=shards(RECORDINGS),
        dropped=NOT_INGESTED,
        expected=EXPECTED,
        heard=HEARD,
        raw=made_by_you([S.corrections.responses]),
        recipe=recipe("said"),
    output:
        shards=shards(shard_of("said")),
    params:
        call=steps.responses.said.write_said,
        corrections=S.corrections.responses,
        language=S.language,
        matching=S.responses.matching,
        fillers=S.speech.fillers,
        own_codes=S.responses.codes,
    log: "logs/said.log"
    priority: 3
    resources: **needs()
    shell: RUN
