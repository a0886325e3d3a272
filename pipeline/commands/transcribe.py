"""gazecap transcribe"""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

log = logging.getLogger(__name__)
WARNING = (
    "Whisper drops hesitations such as uh, and repeated words. Their timing matters here, so add them by ear."
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", default="openai/whisper-small", help="a Whisper model: Hugging Face name or folder"
    )
    does = "It writes a file for each trial that has no transcript, and replaces none."
    parser.epilog = f"Run it in the project's folder. {does} {WARNING}"


def run(args: Namespace) -> int:
    from tqdm import tqdm

    from pipeline.commands.findings import Findings, gaze_reader, with_screen
    from pipeline.common.errors import GazecapError
    from pipeline.common.files import write_text
    from pipeline.hardware.devices import claim
    from pipeline.settings.load import load_settings
    from pipeline.speech.audio import read_clip
    from pipeline.speech.whisper import Whisper
    from pipeline.study.sheet import read_entries
    from pipeline.study.transcripts import DRAFT_LINE

    settings, found, done = load_settings(), Findings(), 0
    if settings.corpus != "study":
        raise GazecapError("params.yaml: transcribe is for `corpus: study`; DIDEC has its transcripts")
    every = read_entries(settings.study)
    entries = [
        e
        for e in every
        if e.transcript_file and not (e.words_file or e.wordless or Path(e.transcript_file).exists())
    ]
    entries = list({entry.transcript_file: entry for entry in entries}.values())
    if not entries:
        print("Every trial has a transcript already.")
        return 0
    timing = gaze_reader(with_screen(settings, every), every).timing
    with claim(settings.device) as device:
        whisper = Whisper(args.model, settings.language, device)
        for entry in tqdm(
            sorted(entries, key=lambda e: (e.gaze, e.audio)), "Transcribing", unit="trial", disable=None
        ):
            with found.at(entry.place):
                cut = timing(entry) if entry.audio_onset else entry
                text = whisper.transcribe(read_clip(entry.audio, cut.audio_start_s, cut.audio_end_s))
                write_text(Path(entry.transcript_file), f"{DRAFT_LINE.format(model=args.model)}{text}\n")
                print(entry.transcript_file)
                done += 1
    for problem in found.problems:
        log.error("%s", problem)
    print(
        f"{done} drafts written. Correct each, and delete its first line; until then, reports call it a draft."
    )
    print(WARNING)
    return 2 if found.problems else 0
