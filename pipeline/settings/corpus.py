"""Settings of the data that goes in."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from pipeline.settings.gaze import Screen
from pipeline.settings.section import Excerpt, Section


class Didec(Section):
    gaze_archive: Path | None = Field(
        None, description="Your download of the gaze (zip or folder); null fetches"
    )
    audio: Path | None = Field(None, description="The folder with DIDEC's recordings, to compute alignments")
    images_per_split: int | None = Field(None, ge=2, description="Use only so many images, for a quick trial")


class Roles(Excerpt):
    """The settings of a study that give each area its role."""

    role_columns: dict[str, str] = Field({})
    other_role: str | None = None


class Padding(Excerpt):
    """The settings of a study that widen each area."""

    area_padding_px: float = 0.0
    area_padding_deg: float = 0.0

    def in_pixels(self, screen: Screen) -> float:
        if self.area_padding_deg:
            return self.area_padding_deg * screen.px_per_degree
        return self.area_padding_px


class Study(Section):
    name: str = Field("study", min_length=1, description="What reports call the corpus")
    generated: bool = Field(False, description="Label every report as made from generated data")
    bundle: Literal[1] | None = Field(
        None, description="Set by `gazecap bundle`: the data are in tables/, in this format"
    )
    sheet: Path = Field(Path("samples.csv"), description="The sample sheet: CSV, TSV or xlsx")
    boxes: Path | None = Field(
        None,
        description="Areas of interest: a sheet, COCO's JSON, a folder of .ias files, or the word tracker",
    )
    area_roles: Path | None = Field(
        None, description="A sheet that gives those areas' labels a role and words"
    )
    role_columns: dict[str, str] = Field(
        {}, description="Roles, each with the trial's column that names its area: {target: target_picture}"
    )
    other_role: str | None = Field(
        None, description="The role of the areas that get no other, such as distractor"
    )
    area_padding_px: float = Field(
        0.0, ge=0, le=2000, description="Gaze so many screen pixels outside an area still counts for it"
    )
    area_padding_deg: float = Field(
        0.0, ge=0, le=20, description="The same in degrees, in place of the pixels"
    )
    image_onset: str | None = Field(
        None, description="For rows without one: the message at which the picture appears"
    )
    image_offset: str | None = Field(None, description="The same for the message at which it goes")
    audio_onset: str | None = Field(
        None, description="The same for the message at which the audio file starts"
    )
    offset_s: float = Field(
        0.0, ge=-14400, le=14400, description="The same for the seconds by which gaze is moved later"
    )
    transcript_file: str | None = Field(
        "transcripts/{trial}.txt", description="The same for the file with the transcript"
    )
    words_file: str | None = Field(
        None, description="The same for word times made elsewhere: words/{trial}.TextGrid"
    )
    timed_words: Literal["auto", "all", "some"] = Field(
        "auto", description="Whether a words_file has all that was said; auto compares it with the transcript"
    )
    speaker: str | None = Field(
        None, description="Whose words to take from a words_file of several speakers, such as {participant}"
    )
    speech_after_s: float = Field(
        3.0, ge=0, le=60, description="In a session's audio, speech may go on so long after the picture goes"
    )
    max_jobs: int | None = Field(
        12, ge=1, description="More participants than this share so many jobs; null gives each one"
    )
    held_out_share: float = Field(
        0.1, gt=0, lt=0.5, description="This share of the images is for validation, and as many for testing"
    )
    image_scaling: Literal["none", "fit", "stretch"] = Field(
        "none", description="none: at their own size; fit: as large as fits; stretch: filling the screen"
    )
    image_left_px: float | None = Field(None, description="Left edge of the image on screen; null centres it")
    image_top_px: float | None = Field(None, description="Top edge of the image on screen; null centres it")
    image_width_px: int | None = Field(None, gt=0, description="The width of a picture that has no file")
    image_height_px: int | None = Field(None, gt=0, description="And its height")

    @model_validator(mode="after")
    def check_one_padding(self) -> Self:
        if self.area_padding_px and self.area_padding_deg:
            raise ValueError("it has both area_padding_px and area_padding_deg; remove one")
        return self

    @property
    def roles(self) -> Roles:
        return Roles(role_columns=self.role_columns, other_role=self.other_role)

    @property
    def padding(self) -> Padding:
        return Padding(area_padding_px=self.area_padding_px, area_padding_deg=self.area_padding_deg)

    @property
    def has_tracker_areas(self) -> bool:
        """`boxes: tracker` takes the areas from the gaze files, unless a file or folder has that name."""
        return self.boxes == Path("tracker") and not self.boxes.exists()

    @property
    def box_file(self) -> Path | None:
        return None if self.has_tracker_areas else self.boxes


class Corrections(Section):
    exclude: Path = Field(Path("corrections/exclude.csv"), description="Trials to leave out: trial, reason")
    pronunciations: Path = Field(
        Path("corrections/pronunciations.csv"), description="Overrides: word, and ipa or phones"
    )
    textgrids: Path = Field(Path("corrections/textgrids"), description="Corrected <trial>.TextGrid files")
    transcripts: Path = Field(
        Path("corrections/transcripts.csv"), description="Mended transcripts: trial, transcript"
    )
    gaze: Path = Field(
        Path("corrections/gaze.csv"), description="Gaze to move: trial, shift_s, shift_x_px, shift_y_px"
    )
    checked: Path = Field(
        Path("corrections/checked.csv"), description="Trials that someone has checked: trial"
    )
    responses: Path = Field(
        Path("corrections/responses.csv"), description="Responses coded by ear: trial, response, onset_s"
    )
    second_coder: Path = Field(
        Path("corrections/second_coder.csv"), description="A second coder's, to compare with: trial, response"
    )


class Coco(Section):
    source: Literal["sample", "files", "none"] = Field(
        "sample", description="Captions to pre-train on: the authors' Dutch sample, the files below, or none"
    )
    train: list[Path] = Field([], max_length=2, description="One captions file, or parallel [captions, ids]")
    val: list[Path] = Field([], max_length=2, description="The same for the validation captions")
    val_images: int | None = Field(
        200,
        ge=2,
        description="Validate on so many of their images, and train on the rest; null validates on half",
    )
    translator: str | None = Field(
        None, description="A Marian model (hub name or folder) for English captions"
    )
    translator_prefix: str = Field("", description="Put before each caption, for models that need a prompt")
    images: Path | None = Field(None, description="The folder with COCO's pictures, to compute their regions")
