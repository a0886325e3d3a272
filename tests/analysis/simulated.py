"""GENERATED studies, in which participants and items differ, and gaze stays where it is for about 300 ms."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

BIN_S, ONSET_S = 0.05, 0.5
TIMES = (np.arange(30) + 0.5) * BIN_S


def study(seed, effect=0.0, slopes=0.0, between=None, participants=24, items=16):
    """The `sides` of a table of bins. From ONSET_S on, side 0 gains `effect`, on the scale of a normal deviate.

    With `between`, each "participant" or each "item" has only one side. With `slopes`, each participant and item has an
    effect of its own, with that spread around `effect`.
    """
    rng = np.random.default_rng(seed)
    who, what = (ids.ravel() for ids in np.meshgrid(np.arange(participants), np.arange(items)))
    side = {None: who + what, "participant": who, "item": what}[between] % 2

    def own(spread):
        return rng.normal(0, spread, participants)[who] + rng.normal(0, spread, items)[what]

    drift = lfilter([np.sqrt(1 - 0.85**2)], [1, -0.85], rng.normal(size=(len(who), 60)))[:, 30:]
    gain = (effect + own(slopes))[:, None] * (0.5 - side[:, None]) * (TIMES > ONSET_S)
    on = own(0.4)[:, None] + 0.6 * TIMES - 0.8 + gain + drift > 0
    tracked = (rng.random(on.shape) > 0.1) & (rng.uniform(1.1, 2.5, (len(who), 1)) > TIMES)
    ids = {"trial": np.arange(len(who)), "participant": who, "item": what, "side": side}
    rows = pd.DataFrame({name: values.repeat(len(TIMES)) for name, values in ids.items()})
    return rows.assign(
        time_s=np.tile(TIMES, len(who)),
        on_area_s=(on & tracked).ravel() * BIN_S,
        fixation_s=tracked.ravel() * BIN_S,
        is_on_area=0,
        is_fixating=0,
        has_ended=0,
        period_s=np.nan,
    )
