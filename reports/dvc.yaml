# `gazecap stages` writes gazecap's stages here, and keeps any that you add.
stages:
  table1:
    desc: Whether speakers who look alike speak alike
    wdir: ..
    cmd: snakemake reports/table1.csv && gazecap track
    deps:
      - artifacts/watched/table1.json
      - artifacts/done/align.json
      - artifacts/done/text.json
    outs:
      - reports/table1.csv:
          persist: true
          cache: false
      - reports/table1.md:
          persist: true
          cache: false
  table2:
    desc: The models' scores
    wdir: ..
    cmd: snakemake reports/table2.csv && gazecap track
    deps:
      - artifacts/watched/table2.json
      - artifacts/done/train.json
    outs:
      - reports/table2.csv:
          persist: true
          cache: false
      - reports/table2.md:
          persist: true
          cache: false
    metrics:
      - reports/table2.json:
          persist: true
          cache: false
  table3:
    desc: Examples of SSD
    wdir: ..
    cmd: snakemake reports/table3.csv reports/ssd_pair.png && gazecap track
    deps:
      - artifacts/watched/table3.json
      - artifacts/done/align.json
      - artifacts/done/text.json
      - artifacts/done/features.json
      - artifacts/done/train.json
    outs:
      - artifacts/done/table3.json:
          persist: true
          cache: false
  table4:
    desc: The splits' descriptions
    wdir: ..
    cmd: snakemake reports/table4.csv && gazecap track
    deps:
      - artifacts/watched/table4.json
      - artifacts/done/align.json
    outs:
      - reports/table4.csv:
          persist: true
          cache: false
      - reports/table4.md:
          persist: true
          cache: false
  table5:
    desc: The splits' speakers
    wdir: ..
    cmd: snakemake reports/table5.csv && gazecap track
    deps:
      - artifacts/watched/table5.json
      - artifacts/done/align.json
    outs:
      - reports/table5.csv:
          persist: true
          cache: false
      - reports/table5.md:
          persist: true
          cache: false
