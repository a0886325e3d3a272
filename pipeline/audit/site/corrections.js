// What the files in corrections/ say. A subject is what a correction is about: { trial, participant, word }.
const NO_SHIFT = [0, 0, 0];
const KEYED_BY = { participant_shift: "participant", pronunciation: "word" };
const keyOf = (part, subject) => subject[KEYED_BY[part] ?? "trial"];

class Corrections {
  constructor(parts = {}) {
    this.parts = parts;
  }

  // From the overview or the server. The server sends one trial's words at a time, so the others' are kept.
  updated({ words = {}, ...saved }) {
    const parts = Object.entries(saved).map(([part, values]) => [part, new Map(Object.entries(values))]);
    return new Corrections({ ...Object.fromEntries(parts), words: new Map([...(this.parts.words ?? []), ...Object.entries(words)]) });
  }

  // As they will be once these new values are saved.
  changed(subject, values) {
    const parts = Object.entries(values.words ? { ...values, textgrid: true } : values)
      .map(([part, value]) => [part, new Map(this.parts[part]).set(keyOf(part, subject), value)]);
    return new Corrections({ ...this.parts, ...Object.fromEntries(parts) });
  }

  // A function from the name of a part to its value, or to null if there is no such correction.
  of(subject) {
    return (part) => this.parts[part].get(keyOf(part, subject)) ?? null;
  }
}

const isShifted = (shift) => Boolean(shift?.some(Boolean));
const isMended = (own) => Boolean(own("textgrid") || own("transcript")) || isShifted(own("shift"));

function shiftInWords(shift) {
  const ways = [["s later", "s earlier"], ["px right", "px left"], ["px down", "px up"]];
  return shift.flatMap((value, n) => (value ? [`${Math.abs(value)} ${ways[n][+(value < 0)]}`] : [])).join(", ");
}

function drawCorrections(row, words, corrections) {
  const own = corrections.of(row);
  const moved = (whose, shift) => isShifted(shift) && `${whose} is moved ${shiftInWords(shift)}`;
  const pronounced = [...new Set(words.map(([text]) => text))].map((word) => {
    const variants = corrections.of({ word })("pronunciation");
    return variants && `“${word}” is pronounced ${variants.map((ipa) => (ipa ? `/${ipa}/` : "with the given phones")).join(" or ")}`;
  });
  const found = [
    own("reason") !== null && `it is excluded (${own("reason") || "no reason is given"})`,
    own("checked") && "it is checked",
    own("textgrid") && "its words and times are corrected",
    own("transcript") && "its transcript is mended",
    moved("its gaze", own("shift")),
    moved("all this participant's gaze", own("participant_shift")),
    ...pronounced,
  ].filter(Boolean);
  byId("corrections").replaceChildren(make("b", {}, "Corrections: "), `${found.join("; ") || "none"}.`);
}

// Why an excluded trial is excluded, and what can be done about it.
function exclusionNote(row, corrections) {
  const own = corrections.of(row);
  const { reason, detail, stage, words_file: hasWordsFile } = row.dropped;
  if (stage === "audit" && own("reason") === null) return `${row.trial} is no longer excluded by hand. The rebuild will show it.`;
  if (row.clip && own("reason") === overview.placing) {
    return `${row.trial} stays excluded while its words are placed. Move each word's edges to where you hear it, and then press Bring back.`;
  }
  if (!row.clip) return `${row.trial} is excluded: ${reason} (${detail})`;
  const remedy = hasWordsFile ? "Mend its words_file" : "Mend its transcript below, and it is aligned again";
  return `${row.trial} could not be aligned: ${reason} (${detail}).\n${remedy}. Or place its words by hand${gazecap.editable ? "" : ", with gazecap audit --edit"}.`;
}
