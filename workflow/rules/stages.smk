"""What each stage of DVC's chain builds. `gazecap watch`, which is the first stage, has worked that out."""

from pipeline.versioning.stages import CHAIN
from pipeline.versioning.watch import wanted_from

for stage in CHAIN:

    rule:
        name: f"stage_{stage}"
        localrule: True
        input:
            plain_errors()(lambda _, stage=stage: wanted_from(stage)),
