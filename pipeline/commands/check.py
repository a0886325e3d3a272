"""gazecap check"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Run it in the project's folder. The exit status is 2 if there is a problem."


def run(args: Namespace) -> int:
    from pipeline.commands.findings import check_study
    from pipeline.common.wording import count_of
    from pipeline.settings.load import load_settings
    from pipeline.study.sheet_columns import also_read

    settings = load_settings()
    found = check_study(settings)
    if found.columns:
        print(f"The columns of {settings.study.sheet}:")
    for name, meaning in found.columns.items():
        unit = ", converted from milliseconds" * name.lower().rstrip(" )]").endswith("ms")
        also = "" if meaning else also_read(name, found.columns)
        carried = f"read as {also}, and " * bool(also) + "carried into the exported tables"
        print(f"  {name}: " + (f"read as {meaning}{unit}" if meaning else carried))
    for line in found.gaze_files.lines():
        print(line)
    for line in (*found.problems, *(f"Note: {note}" for note in found.notes)):
        print(line)
    checked = (
        count_of(found.trials, "trial")
        if settings.corpus == "study" and not settings.study.bundle
        else "The settings and the files they name"
    )
    print(
        f"{checked} checked: {count_of(len(found.problems), 'problem') if found.problems else 'no problems'}."
    )
    return 2 if found.problems else 0
