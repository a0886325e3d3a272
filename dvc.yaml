# Snakemake decides what to run, and DVC versions what it made. `dvc repro` builds Table 2;
# the other reports are in reports/dvc.yaml.
stages:
  data:
    cmd: snakemake -j8 data
    always_changed: true
    outs:
      - artifacts/corpus: &kept {persist: true}
      - artifacts/aligned: *kept
      - artifacts/text: *kept
  table2:
    cmd: snakemake -j8 reports/table2.csv
    always_changed: true
    deps: [artifacts/aligned, artifacts/text]
    params:
      - params.yaml:
    outs:
      - artifacts/vision: *kept
      - artifacts/models: *kept
      - reports/table2.csv: *kept
      - reports/table2.md: *kept
      - reports/table2.tex: *kept
      - reports/table2_seeds.csv: *kept
      - reports/table2.json: *kept
      - reports/curves.csv: *kept
      - reports/captions.js: *kept
      - reports/_provenance/table2.csv.json: *kept

metrics:
  - reports/table2.json

plots:
  - Table 2, CIDEr: {template: scatter, x: cider, y: {reports/table2_seeds.csv: model}}
  - Table 2, SSD: {template: scatter, x: ssd, y: {reports/table2_seeds.csv: model}}
  - Training loss: {x: epoch, y: {reports/curves.csv: loss}, template: reports/curves.vega.json}
  - Validation CIDEr: {x: epoch, y: {reports/curves.csv: val_cider}, template: reports/curves.vega.json}
  - Validation SSD: {x: epoch, y: {reports/curves.csv: val_ssd}, template: reports/curves.vega.json}
