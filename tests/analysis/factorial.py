"""GENERATED experiments with two factors, in which participants and items differ in their level and in every effect."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from pipeline.analysis.looks import TrialAreas
from pipeline.analysis.measures import built_in
from pipeline.analysis.measures.trial import Answer, Area, Trial
from pipeline.analysis.models.trials import Design, Response
from pipeline.corpus.names import Target
from pipeline.settings.analysis import Analysis
from tests.analysis.simulated import BIN_S, ONSET_S, TIMES

# For the factors a and b, the kind of unit that has only one of its levels.
DESIGNS = {
    "within": (None, None),
    "between": ("participant", "item"),
    "mixed": (None, "participant"),
    "mixed by items": (None, "item"),
    "between participants": ("participant", "participant"),
    "between items": ("item", "item"),
}
INTERCEPTS, SLOPES = 0.4, 0.2  # their spreads over participants and over items, where a trial's noise has 1


def trials(rng, design, levels=2, participants=16, items=16):
    """Counterbalanced, and then a tenth of the trials is lost. `frequency` is a property of the item."""
    who, what = (ids.ravel() for ids in np.meshgrid(np.arange(participants), np.arange(items)))
    order = {None: who + what, "participant": who, "item": what}
    of_a, of_b = DESIGNS[design]
    rows = pd.DataFrame({"participant": who, "item": what, "frequency": rng.normal(3, 1, items)[what]})
    rows["a"] = pd.Categorical.from_codes(order[of_a] % levels, [f"a{n + 1}" for n in range(levels)])
    rows["b"] = pd.Categorical.from_codes(order[of_b] // levels % 2, ["b1", "b2"])
    return rows[rng.random(len(rows)) > 0.1].rename_axis("trial")


def of_units(rng, rows, spread):
    return sum(rng.normal(0, spread, rows[unit].max() + 1)[rows[unit]] for unit in ("participant", "item"))


def gains(rng, rows, planted):
    """Of a, b and a:b."""
    a, b = rows.a.cat.codes - 0.5, rows.b.cat.codes - 0.5
    return sum(
        x * (size + of_units(rng, rows, SLOPES)) for x, size in zip((a, b, a * b), planted, strict=True)
    )


def latencies(seed, design, planted_s=(0, 0, 0)):
    """Three levels of a, and a covariate. The noise is skewed, and the mean is zero.

    `planted_s` is what a3 gains, what it gains more in b2 than in b1, and the gain for a unit of frequency.
    """
    rng = np.random.default_rng(seed)
    rows = trials(rng, design, 3, 18, 18)
    frequency, last = rows.frequency - rows.frequency.mean(), rows.a == "a3"
    noise = (rng.lognormal(0, 0.5, len(rows)) - np.exp(0.125)) / 0.604
    slopes = sum((rows.a == level) * of_units(rng, rows, SLOPES) for level in rows.a.cat.categories)
    slopes += frequency * rng.normal(0, SLOPES / 2, 18)[rows.participant]
    side = rows.b.cat.codes - 0.5
    planted = last * (planted_s[0] + side * planted_s[1]) + frequency * planted_s[2]
    values = planted + 0.2 * (
        of_units(rng, rows, INTERCEPTS) + slopes + side * of_units(rng, rows, SLOPES) + noise
    )
    return Response(values), Design(rows, ["a", "b"], ["frequency"])


def few_items(seed):
    """Three items against three, which differ only a little."""
    rng = np.random.default_rng(seed)
    rows = trials(rng, "between items", items=6)
    values = pd.Series(of_units(rng, rows, 0.25) + rng.normal(size=len(rows)), rows.index)
    return Response(values), Design(rows, ["a"], [])


BOX = SimpleNamespace(
    object="o", shape=None, points=None, left_px=0, top_px=0, right_px=1, bottom_px=1, padding_px=None
)
SHOWN = TrialAreas([BOX], [Target("target", "", frozenset("o"), frozenset())], [np.nan])
SETTINGS = Analysis()


def dwell(rng, chance, loss):
    """One trial's raw and corrected dwell. It has 16 fixations, and loses this share of them on average."""
    starts = np.arange(16) * 0.25
    is_lost = rng.random(16) < loss
    x = np.where(rng.random(16) < chance, 0.5, 2.0)[~is_lost]
    track = {
        "start_s": 0, "end_s": 4, "lost_start_s": starts[is_lost] + 0.05, "lost_end_s": starts[is_lost] + 0.2,
        "fixation_start_s": starts[~is_lost], "fixation_end_s": starts[~is_lost] + 0.245, "fixation_x_px": x, "fixation_y_px": x,
    }  # fmt: skip
    area = Area(
        Trial(
            "t", 0, np.nan, np.nan, [], {}, [], track, SHOWN, SETTINGS, counts_samples=False, answer=Answer()
        ),
        [0],
    )
    return built_in.raw_dwell(area), built_in.dwell(area)


def gaze(seed, design, planted=(0, 0, 0)):
    """A table of bins, in which gaze stays where it is for about 300 ms, a tenth is lost, and trials end early.

    From ONSET_S on, it has the `planted` effects of a, b and a:b, on the scale of a normal deviate.
    """
    rng = np.random.default_rng(seed)
    rows = trials(rng, design)
    drift = lfilter([np.sqrt(1 - 0.85**2)], [1, -0.85], rng.normal(size=(len(rows), 60)))[:, 30:]
    gain = gains(rng, rows, planted).to_numpy()[:, None] * (TIMES > ONSET_S)
    on = of_units(rng, rows, INTERCEPTS)[:, None] + 0.6 * TIMES - 0.8 + gain + drift > 0
    tracked = (rng.random(on.shape) > 0.1) & (rng.uniform(1.1, 2.5, (len(rows), 1)) > TIMES)
    ids = rows[["participant", "item"]].assign(side=rows.a.cat.codes + 2 * rows.b.cat.codes).reset_index()
    bins = pd.DataFrame({name: values.to_numpy().repeat(len(TIMES)) for name, values in ids.items()})
    bins = bins.assign(
        time_s=np.tile(TIMES, len(rows)), is_on_area=0, is_fixating=0, has_ended=0, period_s=np.nan
    )
    bins = bins.assign(on_area_s=(on & tracked).ravel() * BIN_S, fixation_s=tracked.ravel() * BIN_S)
    return bins, Design(rows, ["a", "b"], [])
