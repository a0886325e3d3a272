"""The workflow on real DIDEC, with generated files for what cannot be mirrored."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.scaling import STAGES
from pipeline.new_project import create
from pipeline.settings.load import build, preset
from tests.helpers import ROOT, TABLE2, snakemake
from tests.workflow import generated_didec

HERE = Path()
NO_COCO = {"coco.source": "none", "pretraining.regions": "none", "prior.model": None}


def peak_mb(log):
    return int(re.findall(r"(\d+) MB", Path(log).read_text())[-1])


def sliced(didec, images):
    trials = pd.read_parquet(didec.trials)
    chosen = trials.groupby("split").image.agg(lambda names: sorted(set(names))[:images]).explode()
    return trials[trials.image.isin(chosen)]


@pytest.mark.slow
def test_a_slice_from_the_sources_to_table_2(mirror, random_resnet):
    small = {"didec.images_per_split": 2, "models": ["gaze-agg+mean"], "seeds": [1], "training.epochs": 1}
    vision = {
        "regions.source": "grid",
        "backbone.architecture": "resnet18",
        "backbone.weights": str(random_resnet),
    }
    create(HERE, build(NO_COCO | small | vision | {"mirrors": [str(mirror)]}, ""))
    snakemake(HERE, TABLE2)
    table = pd.read_csv(TABLE2)
    assert list(table.model) == ["gaze-agg+mean"] * 2 + ["retrieval", "human"]
    assert (
        set(zip(table.corpus, table.gaze, strict=True)) == {("didec-slice", "objects")}
        and table.ssd.dropna().gt(0).all()
    )
    assert "not the paper's samples" in Path("reports/table2.md").read_text()


def test_an_archive_s_files_are_found_and_read(didec):
    from pipeline.gaze.steps import GazeShard, write_gaze_shard
    from pipeline.public.didec_files import locate_didec
    from pipeline.settings.gaze import Detection, Screen

    own = pd.read_parquet(didec.trials).query("participant == '106'")
    generated_didec.gaze_archive(
        archive := Path("gaze.zip"), list(zip(own.participant, own.image, strict=True))[:4], 3
    )
    locate_didec(didec.trials, {"106": "106"}, archive, None, [shard := Path("106.parquet")])
    written = GazeShard(*(Path(f"{name}.parquet") for name in "wqteka"))
    write_gaze_shard([shard], [], Screen(), Detection(), [], written)
    windows, counts, excluded = map(pd.read_parquet, ("w.parquet", "q.parquet", "e.parquet"))
    assert set(windows.trial) == set(own.trial[:4]) and windows.x_px.between(0, 1267).all()
    assert (counts.windows + counts.windows_dropped == 10).all() and counts.off_image.sum() > 0
    assert list(excluded.reason) == ["missing_gaze"] * (len(own) - 4)


@pytest.mark.slow
def test_computed_alignments_are_compared_with_the_authors(mirror, samples):
    audio = {"alignments": "computed", "didec.audio": str(samples / "speech/didec"), "mirrors": [str(mirror)]}
    create(HERE, build(audio, ""))
    snakemake(HERE, "reports/alignments.csv")
    found = pd.read_csv("reports/alignments.csv").iloc[0]
    assert found.trials >= 6 and found.within_100_ms >= 92


@pytest.mark.slow
def test_the_whole_archive_fits_in_2_gb_a_job(mirror, didec):
    trials = pd.read_parquet(didec.trials)
    generated_didec.gaze_archive(
        Path("gaze.zip"), list(zip(trials.participant, trials.image, strict=True))[5:]
    )
    create(HERE, build({"gaze": "samples", "didec.gaze_archive": "gaze.zip", "mirrors": [str(mirror)]}, ""))
    print(snakemake(HERE, "artifacts/vision/maps.parquet")[-60:])
    samples = pd.read_parquet("artifacts/aligned/gaze_quality.parquet").samples.sum()
    peak = max(map(peak_mb, Path("logs").rglob("*.log")))
    print(
        f"{samples} samples, {peak} MB at most, maps {Path('artifacts/vision/maps.parquet').stat().st_size >> 20} MB"
    )
    assert samples > 11.8e6 and peak < 2000
    assert (pd.read_parquet("artifacts/aligned/exclusions.parquet").reason == "missing_gaze").sum() == 5


@pytest.mark.slow
def test_the_scaling_benchmark_runs_every_stage(mirror):
    create(HERE, build(NO_COCO | {"didec.images_per_split": 2, "mirrors": [str(mirror)]}, ""))
    shutil.copy(ROOT / "Snakefile", HERE)
    (HERE / "benchmarks").symlink_to(ROOT / "benchmarks")
    snakemake(HERE, "reports/scaling.csv")
    table = pd.read_csv("reports/scaling.csv").set_index("stage")
    assert list(table.index) == list(STAGES) and table.notna().all(axis=None)
    assert "GENERATED" in Path("reports/scaling.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("regions", ["bottom-up", "grid"])
def test_the_paper_preset_trains_at_full_size(mirror, didec, didec_text, regions):
    """Sample-level gaze, bottom-up features and vectors are generated; captions and images are real."""
    from safetensors.torch import save_file
    from torchvision.models import resnet101

    trials, stimuli = sliced(didec, 2).groupby("image").head(3), pd.read_parquet(didec.images)
    generated_didec.gaze_archive(
        Path("gaze.zip"), list(zip(trials.participant, trials.image, strict=True)), 1.5
    )
    captions = pd.read_parquet(didec_text.captions)
    with_regions = {
        *stimuli.coco_id[stimuli.image.isin(trials.image)],
        *captions.groupby("split").head(3).image,
    }
    generated_didec.bottom_up(Path("features.tsv"), with_regions)
    Path("vectors.txt").write_text("2 2\neen 1 0\nman 0 1\n")
    network = resnet101(zero_init_residual=True)
    save_file(network.state_dict(), "resnet101.safetensors")
    coconl = mirror / "didec-seq-gen/coconl"
    inputs = {
        "mirrors": [str(mirror)], "didec.gaze_archive": "gaze.zip", "regions.bottom_up": "features.tsv",
        "vectors.file": "vectors.txt", "backbone.weights": "resnet101.safetensors",
        "coco.train": [str(coconl / "captions_train2017_NL3.json"), str(coconl / "train_cap_img_ids3.json")],
        "coco.val": [str(coconl / "captions_val2017_NL.json"), str(coconl / "val_cap_img_ids.json")],
    }  # fmt: skip
    brief = {"didec.images_per_split": 2, "max_excluded_share": 1, "models": ["gaze-2seq"], "seeds": [1]}
    steps = {"pretraining.epochs": 1, "training.epochs": 2, "decoding.max_steps": 4}
    create(HERE, build(preset("paper") | inputs | brief | steps, ""))
    Path("coco").mkdir()
    for image in with_regions:  # a stimulus plays each of COCO's pictures
        Path(f"coco/{int(image):012}.jpg").write_bytes(stimuli.content[int(image) % 307])
    from_pictures = ["--config", "regions={source: grid}", "coco={images: coco}"] * (regions == "grid")
    snakemake(HERE, TABLE2, *from_pictures)
    loss = pd.read_csv("reports/curves.csv").loss
    assert loss[1] < loss[0] and set(pd.read_csv(TABLE2).gaze) == {"samples"}


@pytest.mark.slow
def test_regions_are_computed_for_the_46_coco_images_on_hand(mirror, didec, didec_text, random_resnet):
    """All 46 are of train2017, so six of them play val2017."""
    Path("coco").mkdir()
    stimuli, captions = pd.read_parquet(didec.images), pd.read_parquet(didec_text.captions)
    for image in stimuli.itertuples():
        Path(f"coco/{int(image.coco_id):012}.jpg").write_bytes(image.content)
    captions = captions[captions.image.isin(stimuli.coco_id)].rename(columns={"image": "image_id"})
    allowed = set(pd.read_parquet(didec_text.allowed).image) & set(captions.image_id)
    for name, rows in captions.groupby(captions.image_id.isin(sorted(allowed)[:6])):
        rows[["image_id", "caption"]].to_csv("val.csv" if name else "train.csv", index=False)
    vision = {
        "regions.source": "grid",
        "backbone.architecture": "resnet18",
        "backbone.weights": str(random_resnet),
    }
    coco = {"coco.source": "files", "coco.train": ["train.csv"], "coco.val": ["val.csv"]}
    coco |= {"coco.images": "coco", "coco.val_images": None}
    learning = {"pretraining.regions": "images", "pretraining.epochs": 1, "vectors.epochs": 1}
    learning |= {"didec.images_per_split": 2}  # so the rest are free to pre-train on
    create(HERE, build(vision | learning | coco | {"mirrors": [str(mirror)]}, ""))
    snakemake(HERE, "artifacts/models/main/pretrained.safetensors")
    assert len(pd.read_parquet("artifacts/vision/coco_regions.parquet")) == 46 - 3  # the test half
    corpus = set(pd.read_parquet("artifacts/corpus/images.parquet").coco_id)
    free = set(pd.read_csv("train.csv", dtype=str).image_id) - corpus
    assert f"captions of {len(free)} images" in Path("logs/pretrain.log").read_text()
    assert len(pd.read_parquet("artifacts/models/main/pretraining_curve.parquet")) == 1


@pytest.mark.slow
def test_memory_does_not_grow_with_the_number_of_region_images():
    from tests.helpers import sh

    script = """
import sys, numpy as np
from pathlib import Path
from pipeline.hardware.machine import peak_memory_mb
from pipeline.vision.bottom_up import read_bottom_up
from pipeline.vision.store import MappedArray, write_array
count, files = int(sys.argv[1]), (Path("a.f16"), Path("a.parquet"))
write_array(*files, read_bottom_up(Path("f.tsv"), set(map(str, range(count)))))
array = MappedArray(*files)
for rows in np.random.default_rng(0).permutation(count).reshape(-1, 100):
    array[rows].max()
print(peak_memory_mb())
"""
    generated_didec.bottom_up(Path("f.tsv"), range(4000))
    few, many = (int(sh(HERE, "python", "-c", script, count)) for count in (400, 4000))
    print(f"{few} MB for 400 images, {many} MB for 4,000 (590 MB of features)")
    assert many < few + 150
