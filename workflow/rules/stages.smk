"""What each of DVC's stages builds. Each has all that later stages read from its folders; see versioning/stages.py."""

PRETRAINS = S.pretraining.regions != "none"


def read_by_runs(models):
    return [files for model in models for name, files in run_inputs(S, model, "artifacts/vision").items() if name != "pretrained"]


rule stage_align:
    localrule: True
    input:
        WORD_GAZE,


rule stage_text:
    localrule: True
    input:
        MAIN_VECTORS,
        expand(FOLD_TEXT, fold=FOLDS),
        when(PRETRAINS, list(PRETRAINING_TEXT.values())),


rule stage_text_of_folds:
    localrule: True
    input:
        expand(FOLD_TEXT, fold=EFFECT_FOLDS),


rule stage_features:
    localrule: True
    input:
        MAPS,
        REGIONS,
        PRIOR_PICTURES if S.prior.model else MASKED,
        read_by_runs(S.all_models),
        when(S.pretraining.regions == "images", COCO_INDEX),


rule stage_train:
    localrule: True
    input:
        SCORES,


# Table 3 quotes gaze-2seq, even where Table 2 does not have it.
rule stage_features_of_table3:
    localrule: True
    input:
        read_by_runs(["gaze-2seq"]),


rule stage_train_of_table3:
    localrule: True
    input:
        rules.table3.input.hypotheses,


rule stage_features_of_tests:
    localrule: True
    input:
        read_by_runs([*S.effect.models, GAZE_AGG.name, S.control_model]),
