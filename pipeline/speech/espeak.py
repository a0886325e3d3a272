"""eSpeak NG: IPA for words, and speech for the demo."""

import re
import shutil
import subprocess
from collections.abc import Sequence

from espeakng import Speaker

from pipeline.common.errors import GazecapError

INSTALL = (
    "install it with `sudo apt-get install espeak-ng`, `brew install espeak-ng` "
    "or `conda install -c conda-forge espeak-ng`"
)
LANGUAGE_SWITCH = re.compile(r"\([\w-]+\)")


def run(speaker: Speaker, options: Sequence[str], text: str) -> bytes:
    """The text goes in on standard input, where it cannot be taken for an option."""
    if not shutil.which(speaker.executable):
        raise GazecapError(f"espeak-ng is not on the PATH; {INSTALL}")
    command = [*speaker.generate_command("")[:-1], "-b", "1", *options]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        raise GazecapError(
            f"espeak-ng failed for {speaker.voice!r} ({cause}); `espeak-ng --voices` lists languages"
        )
    return done.stdout


def to_ipa(words: Sequence[str], language: str) -> list[str]:
    """Each word's sounds, separated by spaces, without stress. One process serves all the words."""
    if not words:
        return []
    output = run(Speaker(language), ["-q", "--ipa", "--sep=_"], "".join(f"{word}\n" for word in words))
    lines = output.decode(errors="replace").splitlines()
    if len(words) == 1:
        lines = [" ".join(lines)]
    elif len(lines) != len(words):  # some word took more lines than one, or none
        half = len(words) // 2
        return to_ipa(words[:half], language) + to_ipa(words[half:], language)
    return [
        " ".join(re.sub("[ˈˌ]", "", LANGUAGE_SWITCH.sub(" ", line)).replace("_", " ").split())
        for line in lines
    ]
