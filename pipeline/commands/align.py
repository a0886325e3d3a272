"""gazecap align"""

import logging
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("audio", type=Path, help="wav, mp3 or flac")
    parser.add_argument("--text", required=True, help="what is said in it")
    parser.add_argument("--language", required=True, help="an eSpeak NG code, such as nl or en")
    parser.add_argument("--textgrid", type=Path, metavar="FILE", help="also write a TextGrid for Praat")
    parser.add_argument(
        "--model", type=Path, metavar="FOLDER", help="a Sphinx model, such as cmusphinx-nl-5.2"
    )
    parser.add_argument(
        "--pronunciations", type=Path, metavar="FILE", help="overrides: word, and ipa or phones"
    )


def run(args: Namespace) -> None:
    import pandas as pd

    from pipeline.errors import GazecapError
    from pipeline.reporting.render import csv_text
    from pipeline.settings.load import settings_for_command
    from pipeline.speech.acoustic import AcousticModel
    from pipeline.speech.aligner import Aligner
    from pipeline.speech.lexicon import build_lexicon
    from pipeline.speech.quality import flags
    from pipeline.speech.textgrid import write_textgrid
    from pipeline.speech.tokens import require_speakable, tokenize

    if args.textgrid and args.textgrid.resolve() == args.audio.resolve():
        raise GazecapError(f"{args.textgrid}: --textgrid would overwrite the recording")
    settings = settings_for_command({"speech.model": args.model})
    require_speakable(spoken := tokenize(args.text))
    model = AcousticModel(settings.speech, args.language.lower())
    found = Aligner(model, build_lexicon(spoken, model, args.pronunciations)).align(args.audio, spoken)
    words = pd.DataFrame(found.words)
    if doubts := flags(
        (words.end_s - words.start_s).to_numpy(), len("".join(spoken)), found.score, settings.suspects
    ):
        logging.warning(
            "%s: a suspect alignment (%s; score %.1f)", args.audio, ", ".join(doubts), found.score
        )
    if args.textgrid:
        write_textgrid(args.textgrid, found.words, found.audio_s)
    sys.stdout.write(csv_text(words.set_axis(["word", "start", "end"], axis=1)))
