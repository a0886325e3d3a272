"""The paper's claims, and how far Table 2 moves by chance."""

from pipeline.settings.variants import protocol_notes

CLAIM_MODELS = [name for name, kind in KINDS.items() if not kind.ours]


def claim_runs(name, area, fold):
    """The file of this name from each run of a fold. An untrained area has only no-gaze, without pre-training."""
    models = CLAIM_MODELS if area.startswith("claims") else "no-gaze"
    seed = effect_seed(fold) + SEED_SHIFT[area]
    return expand(f"{RUN_FOLDER}/{name}", area=area, fold=fold, model=models, seed=seed)


def claim_curves(area):
    curves = []
    for fold in EFFECT_FOLDS:
        curves += claim_runs("curve.parquet", area, fold)
    return curves


def claim_results(area, baseline_area):
    scores = "artifacts/{area}/{fold}/scores.parquet"
    return {
        "scores": expand(scores, area=area, fold=EFFECT_FOLDS),
        "baseline_scores": expand(scores, area=baseline_area, fold=EFFECT_FOLDS),
        "curves": claim_curves(area),
        "baseline_curves": claim_curves(baseline_area),
    }


use rule score as score_claims with:
    input:
        trials=TRIALS,
        splits=SPLITS,
        vocabulary=VOCABULARY,
        vectors=VECTORS,
        hypotheses=lambda wildcards: claim_runs("hypotheses.parquet", wildcards.area, wildcards.fold),
        recipe=recipe("score_claims"),
    output:
        scores="artifacts/{area,claims|untrained|claims_again|untrained_again}/{fold}/scores.parquet",
    params:
        scoring=AREAS["claims"].scoring,
        neighbours=0,


rule claims:
    input:
        **fields("runs", **claim_results("claims", "untrained")),
        **fields("corpus", trials=TRIALS, images=IMAGES, boxes=SHOWN_BOXES, vectors=MAIN_VECTORS),
        table1_images=when(HAS_BOXES, "reports/table1_images.csv"),
        recipe=recipe("claims"),
    output:
        report=report_files("claims"),
    params:
        call=steps.paper.claims_report.write_claims,
        language=S.language,
        pretrained=AREAS["claims"].pretraining.regions != "none",
        own_settings=lambda _: protocol_notes(S),
        label=LABEL.model_copy(update={"prior": bool(AREAS["claims"].prior.model)}),
    log: "logs/reports/claims.log"
    resources: **needs(2000)
    shell: RUN


use rule claims as claims_again with:
    input:
        **fields("runs", **claim_results("claims", "untrained")),
        **fields("runs_again", **claim_results("claims_again", "untrained_again")),
        **fields("corpus", trials=TRIALS, images=IMAGES, boxes=SHOWN_BOXES, vectors=MAIN_VECTORS),
        table1_images=when(HAS_BOXES, "reports/table1_images.csv"),
        raw="reports/claims.csv",  # so that the two tables are always of the same runs
        recipe=recipe("claims_again"),
    output:
        report=report_files("claims_again"),
    params:
        call=steps.paper.claims_report.write_claims_again,
    log: "logs/reports/claims_again.log"


use rule score as score_again with:
    input:
        trials=TRIALS,
        splits=SPLITS,
        vocabulary=VOCABULARY,
        vectors=VECTORS,
        hypotheses=lambda wildcards: run_files("hypotheses.parquet", wildcards.area, S.all_models, wildcards.fold),
        recipe=recipe("score_again"),
    output:
        scores=r"artifacts/{area,again\d+}/{fold}/scores.parquet",


rule table2_spread:
    input:
        scores=expand("artifacts/{area}/{fold}/scores.parquet", area=["models", *AGAIN], fold=FOLDS),
        recipe=recipe("table2_spread"),
    output:
        report=report_files("table2_spread"),
    params:
        call=steps.paper.spread.write_spread,
        folds=len(FOLDS),
        label=MODEL_LABEL,
    log: "logs/reports/table2_spread.log"
    resources: **needs()
    shell: RUN
