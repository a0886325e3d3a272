"""What the words and the gaze show without any training."""

HAS_BOXES = S.corpus == "didec" or S.study.boxes is not None
RESAMPLING = {"resamples": S.statistics.resamples, "seed": S.statistics.seed, "label": LABEL}


rule word_gaze_table:
    input:
        word_gaze=WORD_GAZE,
        words=WORDS,
        exclusions=EXCLUSIONS,
        trial_info=TRIAL_INFO,
        sheet_info=SHEET_INFO,
        recipe=recipe("word_gaze_table"),
    output:
        table="reports/word_gaze.csv",
        dropped="reports/exclusions.csv",
    params:
        call=steps.reporting.word_gaze.export_word_gaze,
        label=LABEL,
    log: "logs/reports/word_gaze.log"
    resources: **needs(3000)
    shell: RUN


rule words_table:
    input:
        trials=TRIALS,
        words=WORDS,
        word_gaze=WORD_GAZE,
        trial_info=TRIAL_INFO,
        recipe=recipe("words_table"),
    output:
        table="reports/words.csv",
    params:
        call=steps.reporting.word_gaze.export_words,
        label=LABEL,
    log: "logs/reports/words_table.log"
    resources: **needs(2000)
    shell: RUN


rule overview:
    input:
        trial_info=TRIAL_INFO,
        exclusions=EXCLUSIONS,
        recipe=recipe("overview"),
    output:
        report=report_files("trials"),
    params:
        call=steps.reporting.overview.write_overview,
        label=LABEL,
    log: "logs/reports/overview.log"
    resources: **needs()
    shell: RUN


rule naming:
    input:
        word_gaze=WORD_GAZE,
        words=WORDS,
        boxes=BOXES,
        recipe=recipe("naming"),
    output:
        report=report_files("naming"),
        picture=figure_files("naming"),
    params:
        call=steps.reporting.naming.write_naming,
        language=S.language,
        **RESAMPLING,
    log: "logs/reports/naming.log"
    resources: **needs(2000)
    shell: RUN


rule eye_voice:
    input:
        word_gaze=WORD_GAZE,
        words=WORDS,
        boxes=BOXES,
        trial_info=TRIAL_INFO,
        recipe=recipe("eye_voice"),
    output:
        report=report_files("eye_voice"),
        condition_report=report_files("eye_voice_conditions"),
        namings="reports/eye_voice_namings.csv",
        picture=figure_files("eye_voice"),
    params:
        call=steps.reporting.eye_voice.write_eye_voice,
        language=S.language,
        by=literal(S.analysis.by),
        label=LABEL,
    log: "logs/reports/eye_voice.log"
    resources: **needs(2000)
    shell: RUN


rule time_course:
    input:
        word_gaze=WORD_GAZE,
        words=WORDS,
        boxes=BOXES,
        trial_info=TRIAL_INFO,
        recipe=recipe("time_course"),
    output:
        table=shown("reports/time_course.csv"),
        by_trial="reports/time_course_trials.csv",
        area_report=report_files("areas"),
        picture=figure_files("time_course"),
    params:
        call=steps.reporting.time_course.write_time_course,
        language=S.language,
        settings=S.analysis,
        label=LABEL,
    log: "logs/reports/time_course.log"
    resources: **needs(4000)
    shell: RUN
