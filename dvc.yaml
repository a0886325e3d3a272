# Snakemake decides what to run, and `gazecap track` has DVC version all that it has made. The stages have no `outs`,
# since `dvc pull` fails on those of a stage that has never run. `dvc repro` builds Table 2, and any table is
# `dvc repro reports/dvc.yaml:NAME`.
stages:
  data:
    cmd: snakemake data && gazecap track
    always_changed: true
  table2:
    cmd: snakemake reports/table2.csv && gazecap track
    always_changed: true
    params:
      - params.yaml:

metrics:
  - reports/table2.json

plots:
  - Table 2, CIDEr: {template: scatter, x: cider, y: {reports/table2_seeds.csv: model}}
  - Table 2, SSD: {template: scatter, x: ssd, y: {reports/table2_seeds.csv: model}}
  - Training loss: {x: epoch, y: {reports/curves.csv: loss}, template: reports/curves.vega.json}
  - Validation CIDEr: {x: epoch, y: {reports/curves.csv: val_cider}, template: reports/curves.vega.json}
  - Validation SSD: {x: epoch, y: {reports/curves.csv: val_ssd}, template: reports/curves.vega.json}
