"""The GREEN poster's study: how well each metric agrees with people."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pipeline.metrics.ngrams import Comparison, bleu
from pipeline.metrics.ssd import to_references
from pipeline.metrics.vectors import WordVectors, read_vectors
from pipeline.public import judgments
from pipeline.public.judgments import MAX_REFERENCES, Judgments
from pipeline.public.sources import source_folder
from pipeline.writing.figures import figure
from pipeline.writing.summaries import write_report

PASCAL, ABSTRACT, FLICKR = "PASCAL-50S", "ABSTRACT-50S", "Flickr8k-Expert"
PERSON, OTHER_IMAGE = 6, 7
LATER = "The poster's own 1–5 ratings are not public. These are later judgments of the same sets, and of Flickr8k."
Scores = dict[str, np.ndarray]


class JudgedSet:
    """One set of judgments, scored against any subset of its references."""

    def __init__(self, judged: Judgments, weights: Sequence[float], vectors: WordVectors | None) -> None:
        self.judged, self.weights = judged, weights
        self.comparison = Comparison(judged.candidates, judged.keys, judged.references)
        self._ssd = (
            to_references(judged.candidates, judged.keys, judged.references, vectors) if vectors else None
        )

    def scores(self, used: np.ndarray | None = None) -> Scores:
        """Higher is better, so SSD is negated."""
        compared = self.comparison
        counts, green = compared.bleu_counts(used), compared.green_orders(used)
        scores = {
            "green": green @ np.array(self.weights),
            "green_equal": green.mean(axis=1),
            "cider": compared.cider(used),
            "bleu1": bleu(counts, 1),
            "bleu4": bleu(counts),
            "rouge_l": compared.rouge_l(used),
        }
        return scores if self._ssd is None else scores | {"ssd": -compared.mean_by_item(self._ssd, used)}

    def agreement(self, used: np.ndarray | None = None) -> dict[str, float]:
        return {metric: 100 * agreement(values, self.judged) for metric, values in self.scores(used).items()}

    def curve(self, draws: int, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
        for _ in range(draws):
            ranks = np.concatenate([rng.permutation(len(group)) for group in self.judged.references.values()])
            for count in range(1, MAX_REFERENCES + 1):
                yield {"references": count} | self.agreement(ranks < count)


def agreement(scores: np.ndarray, judged: Judgments) -> float:
    """For pairs, the accuracy, where a tie counts half. For ratings, Kendall's τc over every single rating."""
    human = np.array(judged.human)
    if not judged.is_pairs:
        return stats.kendalltau(np.repeat(scores, human.shape[1]), human.ravel(), variant="c").statistic
    first, second = scores.reshape(-1, 2).T
    return np.where(np.isclose(first, second, rtol=1e-12, atol=0), 0.5, (second > first) == human).mean()


def rank_systems(study: JudgedSet) -> pd.DataFrame:
    authors, human = np.array(study.judged.authors), np.array(study.judged.human)
    rivals = authors.reshape(-1, 2)[:, ::-1].ravel()
    rows = pd.DataFrame({"preferred": np.column_stack([1 - human, human]).ravel()} | study.scores())
    contested = (authors != rivals) & (authors != OTHER_IMAGE) & (rivals != OTHER_IMAGE)
    names = np.where(authors == PERSON, "human", np.char.add("system ", authors.astype(str)))
    groups = rows[contested].groupby(names[contested])
    table = groups.mean() * [-1 if metric == "ssd" else 100 for metric in rows]
    ranks = groups.mean().rank(ascending=False, method="min").astype(int).add_suffix("_rank")
    table = table.round(2).join(ranks).sort_values("preferred_rank")
    return table.assign(pairs=groups.size()).rename_axis("author").reset_index()


def write_green(
    receipts: list[Path],
    weights: list[float],
    draws: int,
    seed: int,
    report: list[Path],
    curve_report: list[Path],
    systems_report: list[Path],
    picture: list[Path],
    vectors: Path | None = None,
) -> None:
    """From the `receipts` of the human judgments, with GREEN's `weights` and so many `draws` of the references.

    `curve_report` is by the number of references, and `systems_report` by author.
    """
    labels, references, votes, flickr = map(source_folder, receipts)
    sets = [
        *judgments.read_pascal(labels, references, votes),
        judgments.read_abstract(votes),
        judgments.read_flickr8k(flickr),
    ]
    words = (
        word
        for each in sets
        for sentence in chain(each.candidates, *each.references.values())
        for word in sentence
    )
    word_vectors = read_vectors(vectors, set(words)) if vectors else None
    five, pascal, abstract, expert = (JudgedSet(each, weights, word_vectors) for each in sets)

    rng = np.random.default_rng(seed)
    drawn = pd.concat(
        pd.DataFrame(s.curve(draws, rng)).assign(set=n) for n, s in ((PASCAL, pascal), (ABSTRACT, abstract))
    )
    curve = drawn.groupby(["set", "references"], sort=False).mean()
    rows = [
        (FLICKR, "Kendall τc", 5, expert.agreement()),
        (PASCAL, "accuracy", 5, five.agreement()),
        (PASCAL, "accuracy", MAX_REFERENCES, pascal.agreement()),
        (ABSTRACT, "accuracy", 5, curve.loc[ABSTRACT, 5].to_dict()),
        (ABSTRACT, "accuracy", MAX_REFERENCES, abstract.agreement()),
    ]
    table = pd.DataFrame({"set": s, "measure": m, "references": n} | values for s, m, n, values in rows)
    notes = [
        "The table shows how often each metric prefers the caption that people prefer.",
        f"Times 100. A tie counts half. green has the weights {', '.join(map(str, weights))}; green_equal has equal ones.",
        f"{PASCAL} with 5 uses the references that come with each pair. {ABSTRACT} with 5 is the mean of {draws} draws.",
        LATER,
        *([f"SSD is the mean over references. Vectors: {word_vectors.name}."] if word_vectors else []),
    ]
    write_report(report, table.round(2), "Agreement of caption metrics with people", notes)
    notes = [
        "The table shows how that agreement grows with more reference captions.",
        f"Accuracy, times 100: the mean of {draws} random draws of the references.",
        LATER,
    ]
    write_report(curve_report, curve.round(2).reset_index(), "Agreement by the number of references", notes)
    notes = [
        "The table shows how people and the metrics rank the authors of the captions.",
        "Preferred is the share of its pairs that an author wins; the metrics are means over the same captions, with "
        "48 references. Only pairs of different authors on the right image count, and authors meet different rivals.",
        "The data numbers the systems and does not name them.",
        LATER,
    ]
    write_report(systems_report, rank_systems(pascal), f"The {PASCAL} systems and people, ranked", notes)
    with figure(
        picture, f"Mean of {draws} draws of the references.", (10, 4), "Agreement by the number of references"
    ) as canvas:
        for axes, name in zip(canvas.subplots(1, 2), (PASCAL, ABSTRACT), strict=True):
            axes.plot(curve.loc[name], label=list(curve))
            axes.set(title=name, xlabel="References", ylabel="Agreement with the majority (%)")
        axes.legend(frameon=False, ncols=2)
