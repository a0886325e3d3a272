# Every table by name: `dvc repro reports/dvc.yaml:table1`.
stages:
  table1:
    <<: &always {wdir: .., always_changed: true}
    cmd: snakemake reports/table1.csv && gazecap track
  table2:
    <<: *always
    cmd: snakemake reports/table2.csv && gazecap track
  table3:
    <<: *always
    cmd: snakemake reports/table3.csv reports/ssd_pair.png && gazecap track
  table4:
    <<: *always
    cmd: snakemake reports/table4.csv && gazecap track
  table5:
    <<: *always
    cmd: snakemake reports/table5.csv && gazecap track
  analysis:
    <<: *always
    cmd: snakemake reports/analysis.csv reports/gallery.html && gazecap track
  significance:
    <<: *always
    cmd: snakemake reports/significance.csv reports/table2.png reports/curves.png && gazecap track
  controls:
    <<: *always
    cmd: snakemake reports/controls.csv && gazecap track
  naming:
    <<: *always
    cmd: snakemake reports/naming.csv && gazecap track
  gaze_effect:
    <<: *always
    cmd: snakemake reports/gaze_effect.csv && gazecap track
  claims:
    <<: *always
    cmd: snakemake reports/claims.csv && gazecap track
  table2_spread:
    <<: *always
    cmd: snakemake reports/table2_spread.csv && gazecap track
  eye_voice:
    <<: *always
    cmd: snakemake reports/eye_voice.csv && gazecap track
  time_course:
    <<: *always
    cmd: snakemake reports/time_course.csv && gazecap track
  study:
    <<: *always
    cmd: snakemake study && gazecap track
  green:
    <<: *always
    cmd: snakemake reports/green.csv && gazecap track
  word_gaze:
    <<: *always
    cmd: snakemake reports/word_gaze.csv && gazecap track
  words:
    <<: *always
    cmd: snakemake reports/words.csv && gazecap track
  sweep:
    <<: *always
    cmd: snakemake reports/sweep.csv && gazecap track
  ablation:
    <<: *always
    cmd: snakemake reports/ablation.csv && gazecap track
