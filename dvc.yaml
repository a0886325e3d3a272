# `gazecap stages` writes gazecap's stages here, and keeps any that you add.
stages:
  sources:
    desc: Watches what DVC cannot list, which is the raw files and the installed code
    cmd: gazecap watch
    always_changed: true
    outs:
      - artifacts/watched:
          persist: true
  align:
    desc: The corpus, its words' times, and each word's gaze
    cmd: snakemake stage_align && gazecap track
    deps:
      - artifacts/watched/align.json
    params:
      - preset
      - corpus
    outs:
      - artifacts/done/align.json:
          persist: true
          cache: false
  text:
    desc: Translated captions, splits, vocabularies and word vectors
    cmd: snakemake stage_text && gazecap track
    deps:
      - artifacts/watched/text.json
      - artifacts/done/align.json
    params:
      - preset
      - device
    outs:
      - artifacts/done/text.json:
          persist: true
          cache: false
  features:
    desc: Gaze maps, and the features of pictures and words
    cmd: snakemake stage_features && gazecap track
    deps:
      - artifacts/watched/features.json
      - artifacts/done/align.json
      - artifacts/done/text.json
    params:
      - preset
      - device
    outs:
      - artifacts/done/features.json:
          persist: true
          cache: false
  train:
    desc: Pre-training, a run for each model and seed, and their scores
    cmd: snakemake stage_train && gazecap track
    deps:
      - artifacts/watched/train.json
      - artifacts/done/align.json
      - artifacts/done/text.json
      - artifacts/done/features.json
    params:
      - preset
      - models
      - seeds
      - training
      - device
    outs:
      - artifacts/done/train.json:
          persist: true
          cache: false
  results:
    desc: Every table that reports/dvc.yaml lists
    cmd: gazecap track
    deps:
      - artifacts/watched
      - reports/table1.csv
      - reports/table2.csv
      - artifacts/done/table3.json
      - reports/table4.csv
      - reports/table5.csv
params:
  - params.yaml
plots:
  - Table 2, CIDEr:
      template: scatter
      x: cider
      y:
        reports/table2_seeds.csv: model
  - Table 2, SSD:
      template: scatter
      x: ssd
      y:
        reports/table2_seeds.csv: model
  - Training loss:
      x: epoch
      template: reports/curves.vega.json
      y:
        reports/curves.csv: loss
  - Validation CIDEr:
      x: epoch
      template: reports/curves.vega.json
      y:
        reports/curves.csv: val_cider
  - Validation SSD:
      x: epoch
      template: reports/curves.vega.json
      y:
        reports/curves.csv: val_ssd
