"""Human judgments of captions: PASCAL-50S, ABSTRACT-50S and Flickr8k-Expert."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np
from scipy.io import loadmat

from pipeline.corpus.tokens import tokenize
from pipeline.reading.userfiles import read_json, read_text

MAX_REFERENCES = 48
CATEGORIES = ("HC", "HI", "HM", "MM")
CLITIC = re.compile(r"(?<=\w)(n't|'s|'re|'ve|'ll|'m|'d)$")
Words = list[str]


@dataclass
class Judgments:
    """Candidates with their references by key.

    In a set of pairs, candidates 2i and 2i + 1 are rivals and `human[i]` is the preferred one, 0 or 1.
    Otherwise `human` has each candidate's ratings.
    """

    candidates: list[Words] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    references: dict[str, list[Words]] = field(default_factory=dict)
    human: list = field(default_factory=list)
    authors: list[int] = field(default_factory=list)
    is_pairs: bool = True


def english(text: str) -> Words:
    """Splits off 's and n't, as the Penn Treebank tokeniser behind the published figures does."""
    return [part for word in tokenize(text) for part in CLITIC.sub(r" \1", word).split()]


def read_pascal(labels: Path, references: Path, votes: Path) -> tuple[Judgments, Judgments]:
    """With the five references that come with each pair, and with each image's first 48."""
    pairs = read_json(labels / "annotations/pascal_50s.json")
    described = loadmat(references / "data/pascal50S.mat", simplify_cells=True)["refs"]
    origin = loadmat(votes / "experimental_data/pair_pascal.mat", simplify_cells=True)
    five, full = Judgments(), Judgments()
    for number, category in enumerate(CATEGORIES, 1):  # the two files' rows match only within a category
        for pair, authors in zip(
            pairs[category], origin["new_data"][origin["category"] == number], strict=True
        ):
            key = str(len(five.human))
            five.references[key] = list(map(english, pair["references"]))
            five.keys += [key] * 2
            full.keys += [PurePosixPath(pair["image"]).name] * 2
            five.candidates += map(english, pair["captions"])
            five.human.append(pair["label"])
            full.authors += authors.tolist()
    full.candidates, full.human = five.candidates, five.human
    full.references = {row["image"]: list(map(english, row["sent"][:MAX_REFERENCES])) for row in described}
    return five, full


def read_abstract(votes: Path) -> Judgments:
    """Each of a pair's 48 votes comes with its reference. The 12 pairs that tie are left out."""
    triplets = loadmat(votes / "experimental_data/consensus_abstract.mat", simplify_cells=True)["triplets"]
    judged = Judgments()
    for start in range(0, len(triplets), MAX_REFERENCES):
        group = triplets[start : start + MAX_REFERENCES]
        if balance := np.sum([vote["rating"] for vote in group]):
            judged.references[str(start)] = [english(vote["A"]) for vote in group]
            judged.candidates += [english(group[0]["B"]), english(group[0]["C"])]
            judged.keys += [str(start)] * 2
            judged.human.append(int(balance < 0))
    return judged


def read_flickr8k(folder: Path) -> Judgments:
    """As in published studies, without the 158 candidates that are among their own references."""
    captions = dict(
        line.split("\t") for line in read_text(folder / "Flickr8k_text/Flickr8k.token.txt").splitlines()
    )
    judged = Judgments(is_pairs=False)
    for line in read_text(folder / "Flickr8k_text/ExpertAnnotations.txt").splitlines():
        image, candidate, *ratings = line.split("\t")
        own = [captions[f"{image}#{number}"] for number in range(5)]
        if captions[candidate] not in own:
            judged.references.setdefault(image, list(map(english, own)))
            judged.candidates.append(english(captions[candidate]))
            judged.keys.append(image)
            judged.human.append(list(map(int, ratings)))
    return judged
