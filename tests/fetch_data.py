"""Fetches the public files that the tests read: `./run python -m tests.fetch_data FOLDER`."""

import sys
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.public.download import download
from pipeline.public.sources import manifest, obtain

# What the tests compare with, beyond the files that the workflow needs.
EXTRAS = ("data_processing/data/oov2cmu.txt", "data_processing/data/mapping_symbols.txt")


def fetch(folder, sources):
    for name, source in sources.items():
        if name != "didec-gaze":  # gigabytes that no test reads
            print(obtain(source, [], folder / "data"))
    authors = sources["coco-nl"]
    for name in EXTRAS:
        if not (path := folder / "data" / authors.folder / name).exists():
            download(authors.url + name, path)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        fetch(Path(sys.argv[1]), manifest())
    except GazecapError as error:
        sys.exit(str(error))
    print(f"Now run: GAZECAP_TEST_DATA={Path(sys.argv[1]).resolve()} ./run pytest")
