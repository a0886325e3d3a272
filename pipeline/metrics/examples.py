"""The four sentence pairs of Table 3 in Takmaz et al. (2020), with the published SSD, gr and rg."""

from typing import NamedTuple


class Example(NamedTuple):
    generated: str
    reference: str
    ssd: float
    gr: float
    rg: float


PAPER_EXAMPLES = (
    Example("een dubbeldekker bus in een stad", "een dubbeldekker bus", 1.41, 2.82, 0.0),
    Example("een dubbeldekker bus in een stad", "een dubbeldekkerbus in uh in engeland", 2.64, 2.72, 2.55),
    Example(
        "een dubbeldekker bus die op een weg rijdt",
        "een rustige straat met een bus tegemoetkomend naar <unk> nummer 43",
        5.87,
        4.31,
        7.43,
    ),
    Example(
        "een dubbeldekker bus",
        "een bus met lijn 43 die aan het rijden is waarvan uh de bus uit twee <unk> bestaat",
        8.62,
        0.43,
        16.81,
    ),
)
