"""gazecap fixations"""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path


def _resolution(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)[x×](\d+)", text.lower())):
        raise ArgumentTypeError(f"{text!r} is not like 1920x1080")
    return int(match[1]), int(match[2])


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="an SMI, EyeLink, Tobii or BIDS export, or a plain table")
    parser.add_argument("--screen", type=_resolution, metavar="WxH", help="the screen in pixels")
    parser.add_argument("--width-cm", type=float, help="the screen's width, for detecting fixations")
    parser.add_argument("--distance-cm", type=float, help="the viewing distance, for the same")
    parser.add_argument("--time-unit", choices=["s", "ms", "us"], help="of a plain table that names none")
    parser.epilog = "What is not given comes from ./params.yaml, or else is DIDEC's screen."


def run(args: Namespace) -> None:
    from dataclasses import replace

    import pandas as pd

    from pipeline.gaze.formats import read_gaze
    from pipeline.gaze.windows import ANYWHERE, build_windows
    from pipeline.reporting.render import csv_text
    from pipeline.settings.load import settings_for_command

    width, height = args.screen or (None, None)
    geometry = {
        "width_px": width,
        "height_px": height,
        "width_cm": args.width_cm,
        "distance_cm": args.distance_cm,
    }
    given = {f"screen.{name}": value for name, value in geometry.items()}
    settings = settings_for_command(given | {"detection.time_unit": args.time_unit})
    parts = []
    for trial in read_gaze(args.file, settings.screen, settings.detection):
        if args.width_cm or args.distance_cm:
            trial = replace(trial, px_per_degree=None)
        start, end, _, x, y = build_windows(trial, ANYWHERE, settings.screen, settings.detection).rows.T
        times = {"start": start.round(6), "end": end.round(6)}
        parts.append(pd.DataFrame({"trial": trial.name, **times, "x": x.round(3), "y": y.round(3)}))
    sys.stdout.write(csv_text(pd.concat(parts)))
