"""What an auditor looks at."""

HAS_AUDIO = S.corpus == "study" or S.didec.audio is not None


def built_in_this_run(wildcards):
    """The pages show the captions and link the gallery if those exist. They never ask for them, as that would train."""
    asked = set(CALL.targets or ["all"])
    whole = CAN_TRAIN and not asked.isdisjoint(["all", "reports"])
    table2 = not asked.isdisjoint(["table2", "index", "reports/index.html", *rules.table2.output])
    gallery = not asked.isdisjoint(["gallery", *rules.gallery.output])
    return [*when(whole or table2, ["reports/captions.js"]), *when(whole or gallery, ["reports/gallery.html"])]


rule textgrids:
    input:
        words=WORDS,
        quality=ALIGNMENT_QUALITY,
        recipe=recipe("textgrids"),
    output:
        folder=directory("reports/textgrids"),
    params:
        call=steps.speech.collect.export_textgrids,
    log: "logs/reports/textgrids.log"
    resources: **needs()
    shell: RUN


rule audit_pages:
    input:
        aligned=[TRIALS, WORDS, WORD_GAZE, ALIGNMENT_QUALITY, GAZE_QUALITY, EXCLUSIONS, TRIAL_INFO],
        pictures=[IMAGES, SHOWN_BOXES, MAPS, WORD_MAPS],
        corpus_trials=CORPUS_TRIALS,
        sheet_info=SHEET_INFO,
        lexicon=when(HAS_LEXICON, LEXICON),
        recordings=[*when(HAS_AUDIO, shards(RECORDINGS)), *when(S.corpus == "study" and not S.study.bundle, [UNTRANSCRIBED])],
        timing=when(CUTS_AUDIO, gazed("timing")),
        by_trial=when(SAMPLES and "audit_without_analysis" not in CALL.targets, BY_TRIAL),
        raw=lambda w: [*made_by_you([S.corrections.checked])(w), *built_in_this_run(w)],
        recipe=recipe("audit_pages"),
    output:
        folder=directory("reports/audit"),
    params:
        call=steps.audit.pages.write_audit,
        language=S.language,
        corrections=S.corrections,
        label=LABEL,
    log: "logs/reports/audit.log"
    resources: **needs(3000, 60)
    shell: RUN


# For a study whose analysis fails, as it does while every trial is in doubt.
rule audit_without_analysis:
    localrule: True
    input:
        "reports/audit",
