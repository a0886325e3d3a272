"""Downloads by pooch, which retries and checks them, and archives that stay inside their folder."""

import sys
import tarfile
import zlib
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from pipeline.common.errors import GazecapError
from pipeline.common.files import atomic

RETRIES = 2


def download(url: str, target: Path, checksum: str | None = None) -> None:
    """`target` appears only when it is whole. One that is there already, with that checksum, is kept."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    target.parent.mkdir(parents=True, exist_ok=True)
    files = pooch.Pooch(target.parent, "", {target.name: checksum}, {target.name: url}, RETRIES)
    try:
        files.fetch(target.name, downloader=pooch.HTTPDownloader(sys.stderr.isatty(), chunk_size=1 << 20))
    except (OSError, ValueError) as error:
        raise GazecapError(f"{url}: {str(error).rstrip('.')}") from error
    target.chmod(target.parent.stat().st_mode & 0o666)  # pooch leaves it readable by its owner alone


def unpack(archive: Path, folder: Path, patterns: Collection[str]) -> None:
    """The plain files that match one of the `patterns`, from under the one folder at a repository archive's top."""
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                if (
                    path := PurePosixPath(member.name.replace("\\", "/"))
                ).is_absolute() or ".." in path.parts:
                    raise GazecapError(
                        f"{archive}: {member.name!r} leaves the archive's folder; not unpacked"
                    )
                is_wanted = any(PurePosixPath("/", *path.parts[1:]).match(f"/{name}") for name in patterns)
                if is_wanted and member.isfile() and (content := tar.extractfile(member)):
                    with atomic(folder.joinpath(*path.parts[1:])) as partial:
                        partial.write_bytes(content.read())
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise GazecapError(f"{archive}: not a whole tar archive ({error})") from error
