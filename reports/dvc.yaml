# Every report but Table 2, by name: `dvc repro reports/dvc.yaml:table1`.
# They are versioned by `dvc add`, since `dvc pull` fails on the `outs` of a stage that has never run.
stages:
  table1:
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned, artifacts/text]
    cmd:
      - snakemake -j8 reports/table1.csv
      - dvc add reports/table1.csv reports/table1.md reports/table1.tex reports/_provenance/table1.csv.json
        reports/table1_images.csv
  table3:
    wdir: ..
    always_changed: true
    deps: [artifacts/models]
    cmd:
      - snakemake -j8 reports/table3.csv reports/ssd_pair.png
      - dvc add reports/table3.csv reports/table3.md reports/table3.tex reports/_provenance/table3.csv.json
        reports/ssd_pair.png reports/_provenance/ssd_pair.png.json
  table4:
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned]
    cmd:
      - snakemake -j8 reports/table4.csv
      - dvc add reports/table4.csv reports/table4.md reports/table4.tex reports/_provenance/table4.csv.json
  table5:
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned]
    cmd:
      - snakemake -j8 reports/table5.csv
      - dvc add reports/table5.csv reports/table5.md reports/table5.tex reports/_provenance/table5.csv.json
  analysis:
    wdir: ..
    always_changed: true
    deps: [artifacts/models]
    cmd:
      - snakemake -j8 reports/analysis.csv reports/gallery.html
      - dvc add reports/analysis.csv reports/analysis.md reports/analysis.tex
        reports/_provenance/analysis.csv.json reports/gallery.html reports/_provenance/gallery.html.json
  significance:
    wdir: ..
    always_changed: true
    deps: [artifacts/models]
    cmd:
      - snakemake -j8 reports/significance.csv reports/table2.png reports/curves.png
      - dvc add reports/significance.csv reports/significance.md reports/significance.tex
        reports/_provenance/significance.csv.json reports/table2.png reports/_provenance/table2.png.json
        reports/curves.png reports/_provenance/curves.png.json
  controls:
    wdir: ..
    always_changed: true
    deps: [artifacts/models]
    cmd:
      - snakemake -j8 reports/controls.csv
      - dvc add reports/controls.csv reports/controls.md reports/controls.tex
        reports/_provenance/controls.csv.json artifacts/controls
  naming:
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned]
    cmd:
      - snakemake -j8 reports/naming.csv
      - dvc add reports/naming.csv reports/naming.md reports/naming.tex reports/_provenance/naming.csv.json
        reports/naming.png
  gaze_effect:
    wdir: ..
    always_changed: true
    deps: [artifacts/models]
    cmd:
      - snakemake -j8 reports/gaze_effect.csv
      - dvc add reports/gaze_effect.csv reports/gaze_effect.md reports/gaze_effect.tex
        reports/_provenance/gaze_effect.csv.json reports/gaze_effect.png artifacts/effect
  eye_voice:
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned]
    cmd:
      - snakemake -j8 reports/eye_voice.csv
      - dvc add reports/eye_voice.csv reports/eye_voice.md reports/eye_voice.tex
        reports/_provenance/eye_voice.csv.json reports/eye_voice_namings.csv reports/eye_voice.png
  green:
    wdir: ..
    always_changed: true
    cmd:
      - snakemake -j8 reports/green.csv
      - dvc add reports/green.csv reports/green.md reports/green.tex reports/_provenance/green.csv.json
        reports/green_references.csv reports/green_references.md reports/green_references.tex
        reports/green_systems.csv reports/green_systems.md reports/green_systems.tex
        reports/green_references.png artifacts/judgments
  word_gaze:
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned]
    cmd:
      - snakemake -j8 reports/word_gaze.csv
      - dvc add reports/word_gaze.csv reports/exclusions.csv reports/_provenance/word_gaze.csv.json
