# Every report but Table 2, by name: `dvc repro reports/dvc.yaml:table1`.
stages:
  table1:
    cmd: snakemake -j8 reports/table1.csv
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned, artifacts/text]
    outs:
      - reports/table1.csv: &kept {persist: true}
      - reports/table1.md: *kept
      - reports/table1.tex: *kept
      - reports/_provenance/table1.csv.json: *kept
      - reports/table1_images.csv: *kept
  table3:
    cmd: snakemake -j8 reports/table3.csv reports/ssd_pair.png
    wdir: ..
    always_changed: true
    deps: [artifacts/models]
    outs:
      - reports/table3.csv: *kept
      - reports/table3.md: *kept
      - reports/table3.tex: *kept
      - reports/_provenance/table3.csv.json: *kept
      - reports/ssd_pair.png: *kept
      - reports/_provenance/ssd_pair.png.json: *kept
  table4:
    cmd: snakemake -j8 reports/table4.csv
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned]
    outs:
      - reports/table4.csv: *kept
      - reports/table4.md: *kept
      - reports/table4.tex: *kept
      - reports/_provenance/table4.csv.json: *kept
  table5:
    cmd: snakemake -j8 reports/table5.csv
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned]
    outs:
      - reports/table5.csv: *kept
      - reports/table5.md: *kept
      - reports/table5.tex: *kept
      - reports/_provenance/table5.csv.json: *kept
  analysis:
    cmd: snakemake -j8 reports/analysis.csv reports/gallery.html
    wdir: ..
    always_changed: true
    deps: [artifacts/models, reports/table1_images.csv]
    outs:
      - reports/analysis.csv: *kept
      - reports/analysis.md: *kept
      - reports/analysis.tex: *kept
      - reports/_provenance/analysis.csv.json: *kept
      - reports/gallery.html: *kept
      - reports/_provenance/gallery.html.json: *kept
  significance:
    cmd: snakemake -j8 reports/significance.csv reports/table2.png reports/curves.png
    wdir: ..
    always_changed: true
    deps: [artifacts/models]
    outs:
      - reports/significance.csv: *kept
      - reports/significance.md: *kept
      - reports/significance.tex: *kept
      - reports/_provenance/significance.csv.json: *kept
      - reports/table2.png: *kept
      - reports/_provenance/table2.png.json: *kept
      - reports/curves.png: *kept
      - reports/_provenance/curves.png.json: *kept
  controls:
    cmd: snakemake -j8 reports/controls.csv
    wdir: ..
    always_changed: true
    deps: [artifacts/models]
    outs:
      - reports/controls.csv: *kept
      - reports/controls.md: *kept
      - reports/controls.tex: *kept
      - reports/_provenance/controls.csv.json: *kept
      - artifacts/controls: *kept
  eye_voice:
    cmd: snakemake -j8 reports/eye_voice.csv
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned]
    outs:
      - reports/eye_voice.csv: *kept
      - reports/eye_voice.md: *kept
      - reports/eye_voice.tex: *kept
      - reports/_provenance/eye_voice.csv.json: *kept
      - reports/eye_voice_namings.csv: *kept
      - reports/eye_voice.png: *kept
  green:
    cmd: snakemake -j8 reports/green.csv
    wdir: ..
    always_changed: true
    outs:
      - reports/green.csv: *kept
      - reports/green.md: *kept
      - reports/green.tex: *kept
      - reports/_provenance/green.csv.json: *kept
      - reports/green_references.csv: *kept
      - reports/green_references.md: *kept
      - reports/green_references.tex: *kept
      - reports/green_systems.csv: *kept
      - reports/green_systems.md: *kept
      - reports/green_systems.tex: *kept
      - reports/green_references.png: *kept
      - artifacts/judgments: *kept
  word_gaze:
    cmd: snakemake -j8 reports/word_gaze.csv
    wdir: ..
    always_changed: true
    deps: [artifacts/aligned]
    outs:
      - reports/word_gaze.csv: *kept
      - reports/exclusions.csv: *kept
      - reports/_provenance/word_gaze.csv.json: *kept
