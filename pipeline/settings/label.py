"""What a report says about the data behind it."""

from pipeline.settings.section import Section


class Label(Section):
    corpus: str
    gaze: str
    generated: bool = False

    @property
    def is_didec(self) -> bool:
        """Whether the published figures are about this corpus."""
        return self.corpus == "didec"

    @property
    def columns(self) -> dict[str, str]:
        return {"corpus": self.corpus + (" (generated)" if self.generated else ""), "gaze": self.gaze}

    @property
    def caption(self) -> str:
        level = (
            "sample-level gaze" if self.gaze == "samples" else "object-level gaze, not the paper's samples"
        )
        return ("GENERATED data: " if self.generated else "") + f"{self.corpus}, {level}"
