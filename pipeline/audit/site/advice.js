// What to write by hand, for pages that were opened from disk and so cannot save.
const forShell = (text) => (/^[\w./][\w./-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function forSheet(text) {
  const inert = /^[=+\-@]/.test(text) ? `'${text}` : text;
  return /[",;|\t]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

// The line for a sheet, in the order, the units and the separator of the file if that exists. null if it lacks a column.
function lineFor(layout, values) {
  if (!layout) return `${Object.keys(values).join(",")}\n${Object.values(values).map((value) => forSheet(String(value))).join(",")}\n`;
  if (!Object.keys(values).every((name) => layout.columns.some(([meaning]) => meaning === name))) return null;
  const cells = layout.columns.map(([meaning, inMs]) => (meaning in values ? (inMs ? 1000 * values[meaning] : values[meaning]) : ""));
  return `${cells.map((cell) => forSheet(String(cell))).join(layout.separator)}\n`;
}

// `choices` are the ways to say it, of which the first that fits the file is shown.
function sheetAdvice(purpose, name, ...choices) {
  const [file, layout] = [overview.files[name], overview.sheets[name]];
  const line = choices.map((values) => lineFor(layout, values)).find(Boolean);
  if (!line) return [make("p", {}, `${purpose}, give `, make("code", {}, file), ` the columns ${Object.keys(choices[0]).join(", ")}, and a row with ${Object.values(choices[0]).join(", ")}.`)];
  return [make("p", {}, `${purpose}, ${layout ? "add this line to" : "put these lines in"} `, make("code", {}, file), layout ? "." : ". If you have made that file since, add only the second."),
    make("pre", { "data-file": file }, line)];
}

function drawAdvice({ row, trial: built, words, place, lexicon }) {
  const { trial } = row;
  const { files } = overview;
  const text = words[Math.max(place, 0)]?.[0];
  const [ipa, phones] = lexicon.get(text)?.[0] ?? [];
  const commands = (...lines) => make("pre", { class: "commands" }, `${lines.join("\n")}\n`);
  const grid = `${built.stem}.TextGrid`;
  const sounds = [{ word: text, ipa, phones: ipa ? "" : phones }, ...(ipa ? [{ word: text, ipa }] : []), { word: text, phones }];
  const isAlignedHere = row.dropped ? !row.dropped.words_file : row.origin === "computed";
  const inPraat = [
    make("p", {}, "To move or mend its words, run these commands, and edit ", make("code", {}, `${files.textgrids}/${grid}`), " in Praat."),
    commands("snakemake reports/textgrids", `mkdir -p -- ${forShell(files.textgrids)}`,
      `test -e ${forShell(`${files.textgrids}/${grid}`)} || cp -- ${forShell(`reports/textgrids/${grid}`)} ${forShell(files.textgrids)}`)];
  byId("advice").replaceChildren(
    make("p", {}, "To make corrections on this page itself, run ", make("code", {}, "gazecap audit --edit"), ". Or, in the project's folder:"),
    ...sheetAdvice("To exclude this trial", "exclude", { trial, reason: "your reason" }, { trial }),
    ...sheetAdvice("To mark it as checked", "checked", { trial }),
    ...(overview.timed ? sheetAdvice("To move its gaze, here 0.25 s later and 10 pixels down", "gaze", { trial, shift_s: 0.25, shift_x_px: 0, shift_y_px: 10 }) : []),
    ...(isAlignedHere ? sheetAdvice("To mend its transcript, here to what it is now", "transcripts", { trial, transcript: oneLine(built.transcript ?? "") || "what is said" }) : []),
    ...(phones ? sheetAdvice("To change a word's sounds, here to what they are now", "pronunciations", ...sounds) : []),
    ...(words.length ? inPraat : []),
    make("p", {}, "Then rebuild these pages, which trains nothing:"), commands("gazecap audit"));
}
