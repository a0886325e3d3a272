"""GENERATED stand-ins for the inputs that have to be downloaded, in their layouts."""

import base64
import zipfile

import numpy as np

from pipeline.demo.tracker import smi_export


def gaze_archive(path, trials, seconds=10.4):
    """Fixations of 0.26 s every 0.3 s, both column sets, key presses, and a free-viewing participant."""
    rng, starts = np.random.default_rng(0), np.arange(0, seconds, 0.3)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("__MACOSX/._Ruud_exp3_list1_v1_ppn2_001_Trial001 Samples.txt", b"\0\5")
        for number, (participant, image) in enumerate([*trials, ("77", trials[0][1])]):
            fixations = np.column_stack(
                [starts, starts + 0.26, rng.uniform([100, 0], [1600, 1050], (len(starts), 2))]
            )
            name = f"DIDEC/deep/list{number % 3}/Ruud_exp3_list1_v1_ppn{participant}_008_Trial{number:03} Samples.txt"
            archive.writestr(name, smi_export(fixations, f"{image}.jpg", rng, number % 2 == 0))


def bottom_up(path, coco_ids, size=2048):
    features = base64.b64encode(np.random.default_rng(0).random((36, size), "f4")).decode()
    with path.open("w") as stream:
        stream.writelines(f"{image}\t640\t480\t36\tAAAA\t{features}\n" for image in coco_ids)
