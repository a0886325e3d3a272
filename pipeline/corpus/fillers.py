"""The sounds of hesitation, such as "uh", and the articles that may stand before a name."""

import re
from collections.abc import Iterable, Sequence

# By language. A filler of one may be a word of another: "er" is Dutch, and "um" German and Portuguese.
USUAL_FILLERS = {
    "en": "uh um uhm er erm eh ehm euh ah hm mm mhm",
    "nl": "uh um uhm eh ehm euh euhm ah hm mm mhm",
    "de": "äh ähm öh öhm ehm uh uhm ah hm mm mhm",
    "fr": "euh heu hum uh uhm hm mm",
    "es": "eh em ehm uh uhm hm mm",
    "it": "eh ehm uh uhm hm mm",
    "pt": "eh éh ahn hã hum uh uhm hm mm",
}
FILLERS_OF_ANY_LANGUAGE = "uh uhm ehm euh hm mm"
USUAL_ARTICLES = {
    "en": "a an the",
    "nl": "de het een",
    "de": "der die das ein eine",
    "fr": "le la les un une des",
    "es": "el la los las un una",
    "it": "il lo la i gli le un uno una",
    "pt": "o a os as um uma",
}


def _base(language: str) -> str:
    return language.lower().partition("-")[0]


def usual_articles(language: str) -> list[str]:
    return USUAL_ARTICLES.get(_base(language), "").split()


class Fillers:
    """Those that the user lists, or else the language's usual ones. A filler may be drawn out, as in "uhhh"."""

    def __init__(self, language: str, listed: Sequence[str] | None = None) -> None:
        if listed is None:
            listed = USUAL_FILLERS.get(_base(language), FILLERS_OF_ANY_LANGUAGE).split()
        self.words = list(listed)
        patterns = ["".join(f"{re.escape(letter)}+" for letter in word) for word in self.words]
        self._pattern = re.compile("|".join(patterns))

    def __contains__(self, word: str) -> bool:
        return self._pattern.fullmatch(word) is not None

    def real_words(self, words: Iterable[str]) -> list[str]:
        return [word for word in words if word not in self]
