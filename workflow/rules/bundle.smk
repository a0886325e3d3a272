"""A bundle has its words and gaze as tables, so this one rule stands in place of corpus.smk and alignment.smk."""

from pipeline.layout import BUNDLED

TRIALS, TRIAL_INFO, WORDS, WORD_GAZE, SHOWN_BOXES, EXCLUSIONS, ALIGNMENT_QUALITY, GAZE_QUALITY = (
    f"artifacts/aligned/{name}.parquet"
    for name in "trials trial_info words word_gaze shown_boxes exclusions alignment_quality gaze_quality".split()
)
IMAGES, SHEET_INFO = "artifacts/corpus/images.parquet", "artifacts/corpus/sheet_info.parquet"
CORPUS_TRIALS, TEXT_TRIALS, BOXES, SAMPLES = TRIALS, TRIALS, SHOWN_BOXES, True
STATED = RECORDINGS = LEXICON = IMPORTED_WORDS = UNTRANSCRIBED = []
CAN_TRAIN = HAS_LEXICON = CUTS_AUDIO = False
with plain_errors():
    HAS_WORDS = (BUNDLED / "words.csv").read_bytes().count(b"\n") > 1
    LABEL = LABEL.model_copy(update={"drafts": b"draft_transcript" in (BUNDLED / "trial_times.csv").read_bytes()})


def gazed(table):
    return [f"artifacts/corpus/{table}/bundle.parquet"]


rule unpack_bundle:
    input:
        recipe=recipe("unpack_bundle"),
    output:
        plain=[TRIALS, TRIAL_INFO, WORDS, WORD_GAZE, SHOWN_BOXES, IMAGES, EXCLUSIONS, ALIGNMENT_QUALITY, GAZE_QUALITY],
        sheet_info=SHEET_INFO,
        tracks=gazed("tracks")[0],
    params:
        call=steps.bundle.data.unpack,
        corrections=S.corrections,
    log: "logs/unpack_bundle.log"
    resources: **needs(4000)
    shell: RUN
