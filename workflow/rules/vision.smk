"""Saliency maps and visual features."""

MAPS = "artifacts/vision/maps.parquet"
WORD_MAPS = "artifacts/vision/word_maps.parquet"
IMAGE_MAPS = "artifacts/vision/image_maps.parquet"
MASKED = "artifacts/vision/masked.parquet"
REGIONS = "artifacts/vision/regions.parquet"
REGION_BOXES = "artifacts/vision/region_boxes.parquet"
REGION_WEIGHTS = "artifacts/vision/region_weights.parquet"
COCO_REGIONS = "artifacts/vision/coco_regions.f16"
COCO_INDEX = "artifacts/vision/coco_regions.parquet"
BOTTOM_UP = S.regions.bottom_up if S.regions.source == "bottom-up" else None
# One core is left for pre-training, which runs beside the features and uses only one.
SPARE_CORES = max(CORES - 1, 1)
VISION_THREADS = min(SPARE_CORES, machine.MOST_VISION_THREADS) if CALL.local else CLUSTER_CORES
VISION_MB = 2800 + 200 * VISION_THREADS  # each thread has a batch of its own
# The grid is not masked, so that setting must not rerun it.
GRID_BACKBONE = S.backbone.model_copy(update={"masking": "features"})
REGION_BACKBONE = GRID_BACKBONE if S.regions.source == "grid" else None


rule saliency:
    input:
        word_gaze=WORD_GAZE,
        images=IMAGES,
        boxes=BOXES,
        stated=STATED,
        recipe=recipe("saliency"),
    output:
        maps=MAPS,
        word_maps=WORD_MAPS,
        image_maps=IMAGE_MAPS,
    params:
        call=steps.gaze.maps.write_maps,
        sigma_px=S.saliency.sigma_px if STATED else S.sigma_px,
        sigma_deg=S.saliency.sigma_deg,
    log: "logs/saliency.log"
    resources: **needs(2000, 30)
    shell: RUN


rule masked_features:
    input:
        images=IMAGES,
        maps=MAPS,
        recipe=recipe("masked_features"),
    output:
        features=MASKED,
    params:
        call=steps.vision.masked.write_masked_features,
        backbone=S.backbone,
        device=S.device,
    log: "logs/masked_features.log"
    threads: VISION_THREADS
    resources: **needs(VISION_MB, 480, VISION_THREADS, gpu=True)
    shell: RUN


rule regions:
    input:
        images=IMAGES,
        bottom_up=literal(BOTTOM_UP),
        recipe=recipe("regions"),
    output:
        features=REGIONS,
        boxes=REGION_BOXES,
    params:
        call=steps.vision.regions.write_regions,
        settings=S.regions,
        backbone=REGION_BACKBONE,
        device=S.device,
    log: "logs/regions.log"
    priority: 2
    threads: VISION_THREADS
    resources: **needs(VISION_MB, 120, VISION_THREADS, gpu=True)
    shell: RUN


rule region_weights:
    input:
        maps=MAPS,
        region_boxes=REGION_BOXES,
        recipe=recipe("region_weights"),
    output:
        weights=REGION_WEIGHTS,
    params:
        call=steps.vision.region_weights.write_region_weights,
    log: "logs/region_weights.log"
    resources: **needs(2000, 30)
    shell: RUN


rule coco_regions:
    input:
        captions=CAPTIONS,
        bottom_up=literal(BOTTOM_UP),
        recipe=recipe("coco_regions"),
    output:
        row_keys=COCO_INDEX,
        array=COCO_REGIONS,
    params:
        call=steps.vision.regions.write_coco_regions,
        settings=S.regions,
        backbone=REGION_BACKBONE,
        device=S.device,
        folder=S.coco.images,
    log: "logs/coco_regions.log"
    threads: VISION_THREADS
    resources: **needs(VISION_MB, 2880, VISION_THREADS, gpu=True)
    shell: RUN
