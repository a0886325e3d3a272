"""SigLIP's vectors, from which the word prior says how well a word fits a picture."""

PRIOR_WORDS = "artifacts/vision/prior_words.parquet"
PRIOR_PICTURES = "artifacts/vision/prior_pictures.parquet"
PRIOR_PATCHES = "artifacts/vision/prior_patches.parquet"
PRIOR_VIEWS = "artifacts/vision/prior_views.parquet"
SIGLIP = {"network": literal(S.prior.model), "device": S.device}


if S.prior.model:

    rule prior_words:
        input:
            trials=TRIALS,
            recipe=recipe("prior_words"),
        output:
            features=PRIOR_WORDS,
        params:
            call=steps.vision.prior_vectors.write_word_vectors,
            precision=S.prior.precision,
            **SIGLIP,
        log: "logs/prior/words.log"
        priority: 2
        threads: VISION_THREADS
        resources: **needs(VISION_MB, 60, VISION_THREADS, gpu=True)
        shell: RUN

    rule prior_pictures:
        input:
            images=IMAGES,
            recipe=recipe("prior_pictures"),
        output:
            features=PRIOR_PICTURES,
            patches=PRIOR_PATCHES,
        params:
            call=steps.vision.prior_vectors.write_picture_vectors,
            precision=S.prior.precision,
            **SIGLIP,
        log: "logs/prior/pictures.log"
        priority: 1
        threads: VISION_THREADS
        resources: **needs(VISION_MB, 120, VISION_THREADS, gpu=True)
        shell: RUN

    rule prior_views:
        input:
            patches=PRIOR_PATCHES,
            maps=MAPS,
            recipe=recipe("prior_views"),
        output:
            features=PRIOR_VIEWS,
        params:
            call=steps.vision.prior_vectors.write_view_vectors,
            **SIGLIP,
        log: "logs/prior/views.log"
        resources: **needs(3000, 60, gpu=True)
        shell: RUN
