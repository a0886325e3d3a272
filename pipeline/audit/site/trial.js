// One trial: its picture, words, fixations and sound, moving together.
class TrialView {
  constructor(row, image, clip, chosen) {
    Object.assign(this, { row, image, clip, chosen, trial: image.trials[row.trial], lexicon: new Map(image.lexicon) });
    this.place(this.trial.words, [0, 0, 0]);
    const times = [...this.words, ...this.timed].flatMap(({ start, end }) => [start, end]);
    if (clip) times.push(clip.start, clip.start + (clip.samples.length * 3) / 4 / clip.rate);
    if (!times.length) times.push(0, 1);
    const first = Math.floor(2 * Math.min(...times)) / 2;
    this.sound = new Sound(clip, first, Math.max(...times) + 0.05, (time) => this.show(time));
    this.timeline = new Timeline(this.sound, { onWord: (position) => this.playWord(position), onDrag: (...span) => this.onDrag?.(...span) });
    this.isCorrected = row.origin === "corrected";
    byId("play").textContent = "Play";
    this.draw();
  }

  place(words, [later, right, down]) {
    this.placed = JSON.stringify([words.map(([text, ...times]) => [text, ...times.map((time) => +time.toFixed(3))]), later, right, down]);
    this.words = words.map(([text, start, end]) => ({ text, start, end }));
    this.looks = this.trial.fixations.map(([position, start, end, x, y, objects, labels]) =>
      start === null ? { position, start, objects, labels } : { position, start: start + later, end: end + later, x: x + right, y: y + down, objects, labels });
    this.timed = this.looks.filter((look) => look.start !== null);
  }

  // The words and the gaze under the corrections that the build may not have seen yet.
  correct(state) {
    const [before, wasCorrected] = [this.placed, this.isCorrected];
    this.place(state.words ?? state.uncorrected, this.trial.shift.map((built, n) => state.shift[n] + state.participant_shift[n] - built));
    this.isCorrected = Boolean(state.words);
    if (this.placed !== before || this.isCorrected !== wasCorrected || this.redrawWords) this.draw();
  }

  async draw() {
    const nodes = (this.nodes = this.words.map(() => []));
    const ofWord = (position, node) => (nodes[position]?.push(node), node);
    this.redrawWords = false;
    this.describe();
    drawScene(this.image, this.trial, this.looks, ofWord);
    byId("words").replaceChildren(...this.words.map((_, position) =>
      ofWord(position, make("button", { onclick: () => this.playWord(position) }, ...this.card(position)))));
    this.choose(Math.min(this.chosen, this.words.length - 1));
    await this.timeline.ready;
    if (!this.closed) this.timeline.draw(this.words, this.timed);
  }

  describe() {
    const { row, trial } = this;
    const known = (value, text) => value !== null && text(value);
    const flags = row.flags.split(" ").filter(Boolean).map((flag) => make("mark", {}, `${flag}: ${overview.meanings[flag] ?? ""}`));
    byId("facts").replaceChildren(...flags, [
      !flags.length && "no flags", row.why && `unusual: ${row.why}`, `${row.split} split`, known(row.origin, (origin) => `${origin} alignment`),
      known(row.score, (score) => `score ${score.toFixed(1)}`), plural(this.looks.length, "fixation"),
      known(row.track_loss, (share) => `${percent(share)} track loss`), known(row.off_image, (share) => `${percent(share)} off the image`),
      !overview.timed && "no fixation times", !this.clip && (trial.audio_fault ?? "no audio"),
    ].filter(Boolean).join(" · "));
    const captions = gazecap.data.get("captions");
    const line = (name, text, id = {}) => make("tr", {}, make("th", {}, name), make("td", id, text));
    const generated = captions?.[row.trial] ?? [];
    const run = generated.find(([, , origin]) => origin)?.[2];
    const note = run ? `Captions from Table 2: ${run}. ` : captions ? "Models describe test trials only." : "";
    const gallery = run && overview.gallery ? [make("a", { href: `../gallery.html#image-${encodeURIComponent(row.image)}` }, "All speakers of this image")] : [];
    const said = this.isCorrected ? [line("speaker", this.words.map(({ text }) => text).join(" "), { id: "spoken" })] : [];
    const name = this.isCorrected ? "as transcribed" : row.flags.includes("draft") ? "speaker (DRAFT)" : "speaker";
    if (trial.transcript) said.push(line(name, trial.transcript, { id: "transcript" }));
    const variables = Object.entries(trial.variables).map(([key, value]) => `${key}: ${value}`).join(" · ");
    byId("captions").replaceChildren(make("table", {}, ...said, ...generated.map(([model, text]) => line(model, text))),
      make("small", {}, note, ...gallery), make("p", { id: "variables" }, variables));
  }

  card(position) {
    const word = this.words[position];
    const style = `aspect-ratio: ${this.image.size.join(" / ")}`;
    const tile = (title, ...sources) => make("span", { class: "tile", style, title }, ...sources.map((src) => make("img", { src, alt: "" })));
    const raster = this.image.maps[this.trial.maps[position]];
    const map = raster ? [`data:image/png;base64,${raster}`] : [];
    const looks = this.looks.filter((look) => look.position === position);
    const labels = [...new Set(looks.flatMap((look) => look.labels))].join(", ");
    const sounds = (this.lexicon.get(word.text) ?? []).map(([ipa, phones, origin]) => make("small", {}, `${ipa && `/${ipa}/ `}${phones} (${origin})`));
    return [
      make("span", { class: "pair" }, tile("Where the eyes rested", ...map), tile("The picture through that map", ...(raster ? [this.trial.picture, ...map] : []))),
      make("span", {}, make("b", {}, word.text), ` ${word.start.toFixed(2)}–${word.end.toFixed(2)} s`),
      make("small", {}, `${plural(looks.length, "fixation")}${labels && `: ${labels}`}`), ...sounds];
  }

  choose(position) {
    this.chosen = position;
    for (const [n, nodes] of this.nodes.entries()) for (const node of nodes) node.classList.toggle("chosen", n === position);
    const meaning = this.trial.maps[position] ? "Left: where the eyes rested on the way to this word. Right: the picture through that map."
      : this.timed.length ? "Black, since no fixation began between the start of the word before and the start of this one."
      : "Black, since this corpus gives no fixation for this word.";
    byId("focus").replaceChildren(...(position < 0 ? [make("small", {}, this.words.length ? "Click a word, or press →, to hear it and see its map." : "This trial has no words.")]
      : [...this.card(position), make("small", {}, meaning)]));
    this.onChoose?.();
  }

  playWord(position) {
    this.beforeChoice?.();
    const word = this.words[position];
    if (!word) return;
    this.choose(position);
    this.sound.play(word.start, word.end);
  }

  stepWord(step) {
    this.playWord(Math.max(0, Math.min(this.words.length - 1, this.chosen + step)));
  }

  show(time) {
    moveEye(this.timed.find(({ start, end }) => start <= time && time <= end));
    const heard = this.words.findLastIndex(({ start, end }) => start <= time && time < end);
    if (heard >= 0 && heard !== this.chosen && !this.isHeld?.()) this.choose(heard);
    for (const [n, button] of [...byId("words").children].entries()) button.classList.toggle("of-word", n === heard);
    this.timeline.show(time, heard, this.chosen);
    byId("play").textContent = this.sound.frame ? "Pause" : "Play";
  }

  close() {
    this.closed = true;
    this.sound.stop();
    this.timeline.destroy();
  }
}
