from pathlib import Path

import pandas as pd
import pytest

from pipeline.common.errors import GazecapError
from pipeline.corpus.tokens import tokenize
from pipeline.settings.speech import Speech
from pipeline.speech.acoustic import AcousticModel
from pipeline.speech.espeak import to_ipa
from pipeline.speech.lexicon import UNMAPPED, build_lexicon, sphinx_dictionary
from pipeline.speech.phonemap import PhoneMap


def lexicon(words, language="nl", overrides=None, **speech):
    return pd.DataFrame(build_lexicon(words, AcousticModel(Speech(**speech), language), overrides))


def test_tokens():
    text = "<uh> Twee auto’s, <rep> zuid-Amerika <corr> cafe\u0301… <pause> 43 - <?> 'ja'"
    assert tokenize(text) == ["uh", "twee", "auto's", "zuid-amerika", "café", "43", "ja"]


def test_the_authors_table_gives_the_authors_pronunciations(didec_data):
    expected = {
        line.split()[0]: line.split()[1:] for line in (didec_data / "oov2cmu.txt").read_text().splitlines()
    }
    table = PhoneMap(str(didec_data / "mapping_symbols.txt"))
    ours = {
        word: table.convert(ipa, word)
        for word, ipa in zip(expected, to_ipa(list(expected), "nl"), strict=True)
    }
    assert len(ours) == 356 and ours == expected


def test_both_maps_cover_didec(didec, didec_data):
    words = sorted(set(pd.read_parquet(didec.trials).words.explode()))
    assert set(lexicon(words).origin) == {"espeak", "override"}
    voxforge = PhoneMap("voxforge-nl")
    assert voxforge.phones <= set((didec_data.parent / "voxforge_nl_sphinx.phone").read_text().split())
    assert all(voxforge.convert(ipa, "") for ipa in to_ipa(words, "nl"))


@pytest.mark.parametrize(
    "language", ["de", "fr", "es", "pl", "tr", "ru", "sv", "hi", "ar", "vi", "cmn", "pt", "cy", "fi"]
)
def test_other_languages_map_to_the_bundled_model(language):
    assert UNMAPPED not in set(lexicon([*map(str, range(1, 21)), "123", "1987", "computer"], language).origin)


def test_numbers_fragments_and_origins():
    Path("mine.csv").write_text("word,phones\nBus,b uh s\n")
    found = lexicon(["43", "gr", "bus", "uh"], overrides=Path("mine.csv")).groupby("word").agg(list)
    assert found.ipa["43"][0].startswith("d r i")
    assert "HH R" in found.phones["gr"] and len(found.phones["gr"]) == 2
    assert (found.phones["bus"], found.origin["bus"], found.phones["uh"]) == (
        ["B UH S"],
        ["override"],
        ["AH"],
    )
    assert list(lexicon(["house", "zorblat"], "en").origin) == ["dictionary", "espeak"]


def test_an_unmapped_symbol_is_reported_with_its_word():
    Path("map.tsv").write_text("b\tB\n")
    entries = build_lexicon(["bal"], AcousticModel(Speech(phone_map="map.tsv"), "nl"))
    assert "'ɑ' in 'bal'" in entries[0].problem and sphinx_dictionary(entries) == ""


def test_a_dutch_model_folder_gets_the_dutch_map_and_its_own_dictionary(samples):
    """The model itself is a stand-in with the real phone set, so nothing is aligned here."""
    Path("nl/model_parameters/m").mkdir(parents=True)
    Path("nl/model_parameters/m/mdef").write_text(
        "".join(f"{p} - - - n/a\n" for p in [*PhoneMap("voxforge-nl").phones, "er"])
    )
    Path("nl/words.dic").write_text((samples / "speech/sphinx-nl/frequent_words.phonemes").read_text())
    found = lexicon(["netten", "theekoker"], model=Path("nl"))
    assert list(zip(found.phones, found.origin, strict=True)) == [
        ("n ee t @", "dictionary"),
        ("t e k o k @ r", "espeak"),
    ]


def test_a_foreign_phone_in_an_override_is_refused():
    Path("mine.csv").write_text("word,phones\nbus,B QQ\n")
    with pytest.raises(GazecapError, match=r"mine\.csv, line 2"):
        lexicon(["bus"], overrides=Path("mine.csv"))
