"""The manual's examples, so that tests can follow them."""

import re

from pipeline.reading.yaml_text import parse_yaml
from pipeline.settings.load import flat
from tests.helpers import ROOT


def blocks(page, language, section=""):
    text = (
        (ROOT / "docs" / page).read_text().partition(f"## {section}")[2]
        if section
        else (ROOT / "docs" / page).read_text()
    )
    return re.findall(
        rf"^```{language}\n(.*?)^```", text.partition("\n## ")[0] if section else text, re.M | re.S
    )


def settings_in(page, section):
    return flat(parse_yaml(blocks(page, "yaml", section)[0], page))
