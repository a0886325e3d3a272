"""GENERATED experiments with two factors, in which participants and items differ in their level and in every effect."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.signal import lfilter

from pipeline.analysis.effects import Design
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


def own(rng, rows, spread):
    return sum(rng.normal(0, spread, rows[unit].max() + 1)[rows[unit]] for unit in ("participant", "item"))


def gains(rng, rows, planted):
    """Of a, b and a:b."""
    a, b = rows.a.cat.codes - 0.5, rows.b.cat.codes - 0.5
    return sum(x * (size + own(rng, rows, SLOPES)) for x, size in zip((a, b, a * b), planted, strict=True))


def latencies(seed, design, planted_s=(0, 0, 0)):
    """Three levels of a, and a covariate. The noise is skewed, and the mean is zero.

    `planted_s` is what a3 gains, what it gains more in b2 than in b1, and the gain for a unit of frequency.
    """
    rng = np.random.default_rng(seed)
    rows = trials(rng, design, 3, 18, 18)
    frequency, last = rows.frequency - rows.frequency.mean(), rows.a == "a3"
    noise = (rng.lognormal(0, 0.5, len(rows)) - np.exp(0.125)) / 0.604
    slopes = sum((rows.a == level) * own(rng, rows, SLOPES) for level in rows.a.cat.categories)
    slopes += frequency * rng.normal(0, SLOPES / 2, 18)[rows.participant]
    side = rows.b.cat.codes - 0.5
    planted = last * (planted_s[0] + side * planted_s[1]) + frequency * planted_s[2]
    values = planted + 0.2 * (own(rng, rows, INTERCEPTS) + slopes + side * own(rng, rows, SLOPES) + noise)
    return values, Design(rows, ["a", "b"], ["frequency"])


def gaze(seed, design, planted=(0, 0, 0)):
    """A table of bins, in which gaze stays where it is for about 300 ms, a tenth is lost, and trials end early.

    From ONSET_S on, it has the `planted` effects of a, b and a:b, on the scale of a normal deviate.
    """
    rng = np.random.default_rng(seed)
    rows = trials(rng, design)
    drift = lfilter([np.sqrt(1 - 0.85**2)], [1, -0.85], rng.normal(size=(len(rows), 60)))[:, 30:]
    gain = gains(rng, rows, planted).to_numpy()[:, None] * (TIMES > ONSET_S)
    on = own(rng, rows, INTERCEPTS)[:, None] + 0.6 * TIMES - 0.8 + gain + drift > 0
    tracked = (rng.random(on.shape) > 0.1) & (rng.uniform(1.1, 2.5, (len(rows), 1)) > TIMES)
    ids = rows[["participant", "item"]].assign(side=rows.a.cat.codes + 2 * rows.b.cat.codes).reset_index()
    bins = pd.DataFrame({name: values.to_numpy().repeat(len(TIMES)) for name, values in ids.items()})
    bins = bins.assign(
        time_s=np.tile(TIMES, len(rows)), is_on_area=0, is_fixating=0, has_ended=0, period_s=np.nan
    )
    bins = bins.assign(on_area_s=(on & tracked).ravel() * BIN_S, fixation_s=tracked.ravel() * BIN_S)
    return bins, Design(rows, ["a", "b"], [])


def true_effects(planted):
    """[times, terms]: what `gaze` has planted, as shares, over all possible participants and items."""
    late, curves = TIMES > ONSET_S, {}
    spread = np.sqrt(1 + 2 * INTERCEPTS**2 + late * 2 * SLOPES**2 * (1 / 4 + 1 / 4 + 1 / 16))
    for a in (-0.5, 0.5):
        for b in (-0.5, 0.5):
            curves[a, b] = stats.norm.cdf(
                (0.6 * TIMES - 0.8 + late * np.dot(planted, (a, b, a * b))) / spread
            )
    signs = {"a": lambda a, b: a, "b": lambda a, b: b, "a:b": lambda a, b: 4 * a * b}
    return pd.DataFrame(
        {t: sum(sign(*cell) * curves[cell] for cell in curves) for t, sign in signs.items()}, TIMES
    )
