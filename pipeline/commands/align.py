"""gazecap align"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("audio", type=Path, help="wav, flac, mp3, m4a or webm")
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
    from pipeline.commands.api import align
    from pipeline.common.errors import GazecapError
    from pipeline.speech.textgrid import write_textgrid
    from pipeline.writing.exports import csv_text

    if args.textgrid and args.textgrid.resolve() == args.audio.resolve():
        raise GazecapError(f"{args.textgrid}: --textgrid would overwrite the recording")
    words = align(args.audio, args.text, args.language, model=args.model, pronunciations=args.pronunciations)
    if args.textgrid:
        write_textgrid(args.textgrid, words.itertuples(index=False), words.attrs["audio_s"])
    sys.stdout.write(csv_text(words))
