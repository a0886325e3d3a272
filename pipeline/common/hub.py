"""Pretrained weights, from the Hugging Face hub or from the user's own files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.common.usage import pinned, used

WEIGHTS_FILE = "model.safetensors"


@contextmanager
def loading(name: str, setting: str) -> Iterator[None]:
    """Turns whatever the hub's clients raise into one line."""
    used(Path(name))
    try:
        yield
    except GazecapError:
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise GazecapError(
            f"Could not load {name} ({cause}). Check the name and the network, or download "
            f"https://huggingface.co/{name} elsewhere and set {setting} to that folder."
        ) from error


def weights_file(name: str, setting: str) -> Path:
    """Always safetensors: PyTorch's own format is a pickle, which can run code."""
    used(Path(name))
    path = Path(name) / WEIGHTS_FILE if Path(name).is_dir() else Path(name)
    if path.is_file():
        return path
    if Path(name).exists() or path.suffix == ".safetensors":
        raise GazecapError(f"{setting}: {path} does not exist")
    from huggingface_hub import hf_hub_download

    with loading(name, setting):
        return Path(hf_hub_download(name, WEIGHTS_FILE))


def config_file(name: str, setting: str) -> Path | None:
    """The config.json that belongs to these weights, if they have one."""
    if Path(name).exists():
        path = used((Path(name) if Path(name).is_dir() else Path(name).parent) / "config.json")
        return path if path.is_file() else None
    from huggingface_hub import hf_hub_download

    with loading(name, setting):
        return pinned(Path(hf_hub_download(name, "config.json")))
