// What to write by hand, for pages that were opened from disk and so cannot save.
const forShell = (text) => (/^[\w./][\w./-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function forSheet(text) {
  const inert = /^[=+\-@]/.test(text) ? `'${text}` : text;
  return /[",;|\t]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function drawAdvice(row, files, word) {
  const trial = forSheet(row.trial);
  const sheet = (purpose, file, header, line) => [
    make("p", {}, `${purpose}, put these lines in `, make("code", {}, file), ". If that file exists, add only the second."),
    make("pre", { "data-file": file }, `${header}\n${line}\n`)];
  const commands = (...lines) => make("pre", { class: "commands" }, `${lines.join("\n")}\n`);
  const grid = `${row.stem}.TextGrid`;
  byId("advice").replaceChildren(
    make("p", {}, "To make corrections on this page itself, run ", make("code", {}, "gazecap audit --edit"), ". Or, in the project's folder:"),
    ...sheet("To exclude this trial", files.exclude, "trial,reason", `${trial},your reason`),
    ...sheet("To mark it as checked", files.checked, "trial", trial),
    ...(row.timed ? sheet("To move its gaze, here 0.25 s later and 10 pixels down", files.gaze, "trial,shift_s,shift_x_px,shift_y_px", `${trial},0.25,0,10`) : []),
    ...(word ? sheet("To change a word's sounds, here to what they are now", files.pronunciations, "word,phones", `${forSheet(word.text)},${word.phones}`) : []),
    make("p", {}, "To move or mend its words, run these commands, and edit ", make("code", {}, `${files.textgrids}/${grid}`), " in Praat."),
    commands("snakemake reports/textgrids", `mkdir -p -- ${forShell(files.textgrids)}`,
      `test -e ${forShell(`${files.textgrids}/${grid}`)} || cp -- ${forShell(`reports/textgrids/${grid}`)} ${forShell(files.textgrids)}`),
    make("p", {}, "Then rebuild these pages, which trains nothing:"), commands("gazecap audit"));
}
