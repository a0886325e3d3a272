"""What a report says about the data behind it."""

from typing import Literal

from pipeline.settings.section import Section


class Label(Section):
    corpus: str
    gaze: str
    generated: bool = False
    drafts: bool = False  # some transcripts are Whisper's, and nobody has corrected them
    check: Literal["", "planted", "shuffled"] = ""  # how the gaze was replaced, to check the test of gaze
    prior: bool = False  # the models have the word prior

    @property
    def is_didec(self) -> bool:
        """Whether the published figures are about this corpus."""
        return self.corpus == "didec" and not self.generated

    @property
    def columns(self) -> dict[str, str]:
        gaze = {"": self.gaze, "planted": "planted (generated)", "shuffled": f"{self.gaze} (shuffled)"}[
            self.check
        ]
        return {
            "corpus": self.corpus + " (generated)" * self.generated + " (draft transcripts)" * self.drafts,
            "gaze": gaze,
        } | ({"word_prior": "gazecap's addition"} if self.prior else {})

    @property
    def caption(self) -> str:
        level = (
            "sample-level gaze" if self.gaze == "samples" else "object-level gaze, not the paper's samples"
        )
        if self.check:
            level = (
                "GENERATED gaze on each named object"
                if self.check == "planted"
                else "gaze SHUFFLED among speakers"
            )
        return (
            ("GENERATED data: " if self.generated else "")
            + f"{self.corpus}, {level}"
            + ", DRAFT transcripts" * self.drafts
            + ", with gazecap's added word prior" * self.prior
        )
