"""What the words and the gaze show without any training. The pages have these reports in the order of the rules."""

RESAMPLING = {"resamples": S.statistics.resamples, "seed": S.statistics.seed, "label": LABEL}
ANALYSIS = S.analysis if HAS_WORDS else S.analysis.without_words()
BY_TRIAL = "artifacts/analysis/trial_measures.parquet"
BY_AREA = "artifacts/analysis/area_measures.parquet"
BINS = "artifacts/analysis/bins.parquet"
WINDOW_AMOUNTS = "artifacts/analysis/window_amounts.parquet"
SELECTION = "artifacts/analysis/selection.parquet"
CURVED = HAS_BOXES and SAMPLES
NAMED, TESTED = CURVED and HAS_WORDS, CURVED and bool(ANALYSIS.contrasts)


def study_table(name, show):
    UNWANTED.update(when(not show, [f"reports/{name}.csv"]))
    return report_files(name, show, trains=False)


def study_figure(name, show):
    return figure_files(name, show, trains=False)


rule measure:
    input:
        trials=TRIALS,
        trial_info=TRIAL_INFO,
        words=WORDS,
        boxes=SHOWN_BOXES,
        tracks=gazed("tracks"),
        exclusions=EXCLUSIONS,
        sheet_info=SHEET_INFO,
        raw=made_by_you([S.corrections.checked]),
        recipe=recipe("measure"),
    output:
        by_trial=BY_TRIAL,
        by_area=BY_AREA,
        bins=BINS,
        windows=WINDOW_AMOUNTS,
        selection=SELECTION,
    params:
        call=steps.analysis.steps.measure,
        language=S.language,
        settings=ANALYSIS,
        checked=S.corrections.checked,
    log: "logs/measure.log"
    resources: **needs(4000)
    shell: RUN


rule overview:
    input:
        trials=TRIALS,
        trial_info=TRIAL_INFO,
        exclusions=EXCLUSIONS,
        recipe=recipe("overview"),
    output:
        recorded=study_table("recorded", True),
        report=study_table("trials", True),
    params:
        call=steps.analysis.reports.overview.write_overview,
        by=literal(ANALYSIS.by),
        label=LABEL,
    log: "logs/reports/overview.log"
    resources: **needs()
    shell: RUN


rule trial_measures:
    input:
        by_trial=BY_TRIAL,
        selection=SELECTION,
        trial_info=TRIAL_INFO,
        recipe=recipe("trial_measures"),
    output:
        table=export("trial_measures.csv", "Each trial's speech latency and track loss, and why it was left out", SAMPLES),
        report=study_table("selection", SAMPLES),
    params:
        call=steps.analysis.reports.measures.write_trial_measures,
        label=LABEL,
    log: "logs/reports/trial_measures.log"
    resources: **needs()
    shell: RUN


rule time_course:
    input:
        bins=BINS,
        by_area=BY_AREA,
        trial_info=TRIAL_INFO,
        recipe=recipe("time_course"),
    output:
        table=export("time_course.csv", "The mean curves, with the number of trials behind each bin", CURVED),
        by_trial=export("time_course_trials.csv", "Each trial's gaze on each area in each bin", CURVED),
        picture=study_figure("time_course", CURVED),
        area_report=study_table("areas", NAMED),
    params:
        call=steps.analysis.reports.time_course.write_time_course,
        settings=ANALYSIS,
        label=LABEL,
    log: "logs/reports/time_course.log"
    resources: **needs(4000)
    shell: RUN


rule contrasts:
    input:
        bins=BINS,
        windows=WINDOW_AMOUNTS,
        trials=TRIALS,
        trial_info=TRIAL_INFO,
        recipe=recipe("contrasts"),
    output:
        report=study_table("contrasts", TESTED),
        picture=study_figure("contrasts", TESTED),
        cluster_report=study_table("clusters", TESTED),
        values=export("contrast_trials.csv", "Each trial's value in each contrast and window", TESTED),
        script=export("mixed_model.R", "An R script that fits a mixed model to those values", TESTED),
    params:
        call=steps.analysis.reports.contrasts.write_contrasts,
        settings=ANALYSIS,
        **RESAMPLING,
    log: "logs/reports/contrasts.log"
    resources: **needs(3000)
    shell: RUN


rule window_means:
    input:
        windows=WINDOW_AMOUNTS,
        trial_info=TRIAL_INFO,
        recipe=recipe("window_means"),
    output:
        report=study_table("window_means", CURVED),
        by_trial=export("window_trials.csv", "Each trial's gaze on each area in each window", CURVED),
        by_participant=export("window_participants.csv", "The same for each participant", CURVED),
    params:
        call=steps.analysis.reports.windows.write_window_means,
        settings=ANALYSIS,
        label=LABEL,
    log: "logs/reports/window_means.log"
    resources: **needs()
    shell: RUN


rule area_measures:
    input:
        by_area=BY_AREA,
        trial_info=TRIAL_INFO,
        recipe=recipe("area_measures"),
    output:
        table=export("area_measures.csv", "Each trial's fixations, dwell and looks on each area", CURVED),
        report=study_table("area_means", CURVED),
    params:
        call=steps.analysis.reports.measures.write_area_measures,
        denominator=ANALYSIS.denominator,
        label=LABEL,
    log: "logs/reports/area_measures.log"
    resources: **needs()
    shell: RUN


rule eye_voice:
    input:
        by_area=BY_AREA,
        trial_info=TRIAL_INFO,
        recipe=recipe("eye_voice"),
    output:
        report=study_table("eye_voice", NAMED),
        condition_report=study_table("eye_voice_conditions", NAMED),
        namings=export("eye_voice_namings.csv", "The eye–voice span of each naming", NAMED),
        picture=study_figure("eye_voice", NAMED),
    params:
        call=steps.analysis.reports.eye_voice.write_eye_voice,
        by=literal(ANALYSIS.by),
        label=LABEL,
    log: "logs/reports/eye_voice.log"
    resources: **needs(2000)
    shell: RUN


rule naming:
    input:
        word_gaze=WORD_GAZE,
        words=WORDS,
        boxes=SHOWN_BOXES,
        by_trial=when(SAMPLES, BY_TRIAL),
        recipe=recipe("naming"),
    output:
        report=study_table("naming", HAS_BOXES and HAS_WORDS),
        picture=study_figure("naming", HAS_BOXES and HAS_WORDS),
    params:
        call=steps.analysis.reports.naming.write_naming,
        language=S.language,
        **RESAMPLING,
    log: "logs/reports/naming.log"
    resources: **needs(2000)
    shell: RUN


rule words_table:
    input:
        trials=TRIALS,
        words=WORDS,
        word_gaze=WORD_GAZE,
        trial_info=TRIAL_INFO,
        recipe=recipe("words_table"),
    output:
        table=export("words.csv", "Every word, with its times", HAS_WORDS),
    params:
        call=steps.analysis.reports.word_gaze.export_words,
        label=LABEL,
    log: "logs/reports/words_table.log"
    resources: **needs(2000)
    shell: RUN


rule word_gaze_table:
    input:
        word_gaze=WORD_GAZE,
        words=WORDS,
        exclusions=EXCLUSIONS,
        trial_info=TRIAL_INFO,
        sheet_info=SHEET_INFO,
        recipe=recipe("word_gaze_table"),
    output:
        table=export("word_gaze.csv", "Every fixation on the picture, with the word that follows it"),
        dropped=export("exclusions.csv", "Each trial that is not usable, with its reason"),
    params:
        call=steps.analysis.reports.word_gaze.export_word_gaze,
        label=LABEL,
    log: "logs/reports/word_gaze.log"
    resources: **needs(3000)
    shell: RUN
