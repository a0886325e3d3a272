"""Pretrained weights, from the Hugging Face hub or from the user's own files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipeline.common.errors import GazecapError
from pipeline.common.files import file_digest
from pipeline.common.usage import pinned, relies_on, used

WEIGHTS_FILE = "model.safetensors"
# The defaults' weights, as they were measured. Any other name gets its latest revision.
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}


def identity_of(name: str) -> object:
    """What tells these weights from others, without loading them. The job's record then names them too."""
    if not used(Path(name)).exists():
        relies_on(f"weights {name}")
        return [name, REVISIONS.get(name)]
    return {file.name: file_digest(file) for file in sorted(Path(name).glob("*")) if file.is_file()}


@contextmanager
def loading(name: str, setting: str) -> Iterator[str]:
    """Gives the revision to load, and turns whatever the hub's clients raise into one line."""
    if not used(Path(name)).exists():
        relies_on(f"weights {name}")
    try:
        yield REVISIONS.get(name, "main")
    except GazecapError:
        raise
    except Exception as error:
        message = str(error).strip() or type(error).__name__
        cause = message.splitlines()[0]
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

    with loading(name, setting) as revision:
        return Path(hf_hub_download(name, WEIGHTS_FILE, revision=revision))


def config_file(name: str, setting: str) -> Path | None:
    """The config.json that belongs to these weights, if they have one."""
    if Path(name).exists():
        folder = Path(name) if Path(name).is_dir() else Path(name).parent
        path = used(folder / "config.json")
        return path if path.is_file() else None
    from huggingface_hub import hf_hub_download

    with loading(name, setting) as revision:
        return pinned(Path(hf_hub_download(name, "config.json", revision=revision)))


def downloaded(name: str) -> Path | None:
    """The file of these weights in the hub's cache, in a folder that is named after its revision."""
    from huggingface_hub import try_to_load_from_cache

    for file in (WEIGHTS_FILE, "pytorch_model.bin"):
        cached = try_to_load_from_cache(name, file, revision=REVISIONS.get(name))
        if isinstance(cached, str):  # the hub's client has other answers for a file that is not there
            return Path(cached)
    return None
