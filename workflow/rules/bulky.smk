"""Rules whose outputs are folders, or too large to copy."""

HAS_AUDIO = S.corpus == "study" or S.didec.audio is not None


rule coco_regions:
    input:
        captions=CAPTIONS,
        bottom_up=literal(BOTTOM_UP),
    output:
        row_keys=COCO_INDEX,
        array=COCO_REGIONS,
    params:
        call="vision.regions:write_coco_regions",
        settings=S.regions,
        backbone=GRID_BACKBONE if S.regions.source == "grid" else None,
        device=S.device,
        folder=S.coco.images,
    log: "logs/coco_regions.log"
    threads: VISION_THREADS
    resources: **needs(3000, 2880, VISION_THREADS, gpu=True)
    shell: RUN


rule textgrids:
    input:
        words=WORDS,
        quality=ALIGNMENT_QUALITY,
    output:
        folder=directory("reports/textgrids"),
    params:
        call="speech.collect:export_textgrids",
    log: "logs/reports/textgrids.log"
    resources: **needs()
    shell: RUN


rule audit_pages:
    input:
        aligned=[TRIALS, WORDS, WORD_GAZE, ALIGNMENT_QUALITY, GAZE_QUALITY, EXCLUSIONS],
        images=IMAGES,
        boxes=BOXES,
        maps=MAPS,
        word_maps=WORD_MAPS,
        lexicon=when(COMPUTED, LEXICON),
        recordings=when(HAS_AUDIO, shards(RECORDINGS)),
    output:
        folder=directory("reports/audit"),
    params:
        call="audit.pages:write_audit",
        label=S.label,
    log: "logs/reports/audit.log"
    resources: **needs(3000, 60)
    shell: RUN
