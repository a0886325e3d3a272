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
    cmd: snakemake stage_align
    deps:
      - artifacts/watched/align.json
    params:
      - preset
      - corpus
    outs:
      - artifacts/corpus:
          persist: true
      - artifacts/aligned:
          persist: true
  text:
    desc: Translated captions, splits, vocabularies and word vectors
    cmd: snakemake stage_text
    deps:
      - artifacts/watched/text.json
      - artifacts/corpus
      - artifacts/aligned
    params:
      - preset
      - device
    outs:
      - artifacts/text:
          persist: true
  features:
    desc: Gaze maps, and the features of pictures and words
    cmd: snakemake stage_features
    deps:
      - artifacts/watched/features.json
      - artifacts/corpus
      - artifacts/aligned
      - artifacts/text
    params:
      - preset
      - device
    outs:
      - artifacts/vision:
          persist: true
  train:
    desc: Pre-training, a run for each model and seed, and their scores
    cmd: snakemake stage_train
    deps:
      - artifacts/watched/train.json
      - artifacts/corpus
      - artifacts/aligned
      - artifacts/text
      - artifacts/vision
    params:
      - preset
      - models
      - seeds
      - training
      - device
    outs:
      - artifacts/models:
          persist: true
  results:
    desc: Every table that reports/dvc.yaml lists
    cmd: gazecap track
    deps:
      - artifacts/watched
      - reports/table1.csv
      - reports/table2.csv
      - reports/table3.csv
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
