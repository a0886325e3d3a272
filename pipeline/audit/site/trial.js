// One trial: its picture, words, fixations and sound, moving together.
class TrialView {
  chosen = null; // a word, which may since have been changed or removed
  place = -1; // where that is in `words`
  heard = -1;
  follows = false; // whether the word that is heard becomes the chosen one

  // `onChoose` and `onDrag` are the editor's, or the advice's.
  constructor(handlers) {
    Object.assign(this, handlers);
  }

  // Also after a rebuild, which leaves the chosen word, the sound, the zoom and the scrolling as they are.
  load(row, image, clip) {
    const isNewSound = clip?.samples !== this.clip?.samples || clip?.start !== this.clip?.start;
    Object.assign(this, { row, image, clip, isNewSound, trial: image.trials[row.trial], lexicon: new Map(image.lexicon), drawn: null });
  }

  // The words and the gaze under the corrections, which the build may not have seen yet.
  draw(corrections) {
    const own = corrections.of(this.row);
    const words = own("words") ?? this.trial.words;
    const shifts = [own("shift") ?? NO_SHIFT, own("participant_shift") ?? NO_SHIFT];
    const [later, right, down] = this.trial.shift.map((built, n) => shifts[0][n] + shifts[1][n] - built);
    const drawn = JSON.stringify([words, later, right, down, own("textgrid")]);
    if (drawn === this.drawn) return;
    Object.assign(this, { drawn, words, isCorrected: Boolean(own("textgrid")) });
    this.placeOfBuilt = this.trial.words.map((word) => locate(words, word));
    const moved = (value, by) => (value === null ? null : value + by);
    this.looks = this.trial.fixations.map(([position, start, end, x, y, objects, labels]) =>
      ({ position: this.placeOfBuilt[position], start: moved(start, later), end: moved(end, later), x: moved(x, right), y: moved(y, down), objects, labels }));
    this.timed = this.looks.filter((look) => look.start !== null);
    this.drawTimeline();
    this.describe();
    this.drawWords();
    this.choose(this.chosen);
  }

  // It is made anew only for another sound, or if something lies beyond its ends.
  drawTimeline() {
    const { clip, sound } = this;
    const times = [...this.words.flatMap(([, ...span]) => span), ...this.timed.flatMap(({ start, end }) => [start, end])];
    if (clip) times.push(clip.start, clip.start + (clip.samples.length * 3) / 4 / clip.rate);
    const [first, last] = times.length ? [Math.min(...times), Math.max(...times)] : [0, 1];
    if (!sound || this.isNewSound || first < sound.first || last > sound.last) {
      const from = this.timeline?.from;
      this.stop();
      this.sound = new Sound(clip, Math.floor(2 * first) / 2, last + 0.05, (time) => this.show(time));
      this.sound.time = Math.max(this.sound.first, sound?.time ?? -Infinity);
      this.timeline = new Timeline(this.sound, from ?? this.sound.first, {
        onSeek: (time) => this.play(time),
        onWord: (word) => this.playWord(word),
        onDrag: (word, edge, time) => {
          this.drawn = null; // back to its place, if this is refused
          this.choose(word);
          this.onDrag(word, edge, time);
        },
      });
      this.isNewSound = false;
    }
    const { timeline } = this;
    timeline.ready.then(() => {
      if (timeline.isDestroyed) return;
      timeline.draw(this.words, this.timed);
      timeline.mark(this.heard, this.place);
    });
  }

  // The buttons stay, or the keyboard would lose its place among them.
  drawWords() {
    const cards = byId("words");
    while (cards.children.length > this.words.length) cards.lastChild.remove();
    this.nodes = this.words.map((word, place) => {
      const button = cards.children[place] ?? cards.appendChild(make("button"));
      button.replaceChildren(...this.card(place));
      button.onclick = () => this.playWord(word);
      return [button];
    });
    drawScene(this.image, this.trial, this.looks, (place, node) => (this.nodes[place]?.push(node), node));
  }

  facts() {
    const { row, trial } = this;
    if (row.dropped) return ["Its gaze is shown once it is back."];
    const known = (value, text) => value !== null && text(value);
    const flags = row.flags.split(" ").filter(Boolean).map((flag) => make("mark", {}, `${flag}: ${overview.meanings[flag] ?? ""}`));
    const leftOut = row.left_out ? [make("mark", {}, `The analysis leaves it out: ${row.left_out}`)] : [];
    return [...flags, ...leftOut, [
      !flags.length && "no flags", row.left_out === "" && "used in the analysis", row.no_curve && `not in every curve: ${row.no_curve}`,
      row.measured[1] && `unusual: ${row.measured[1]}`, `${row.split} split`, known(row.origin, (origin) => `${origin} alignment`),
      known(row.score, (score) => `score ${score.toFixed(1)}`), plural(this.looks.length, "fixation"),
      known(row.track_loss, (share) => `${percent(share)} track loss`), known(row.off_image, (share) => `${percent(share)} off the image`),
      !overview.timed && "no fixation times", !this.clip && (trial.audio_fault ?? "no audio"),
    ].filter(Boolean).join(" · ")];
  }

  describe() {
    const { row, trial } = this;
    byId("facts").replaceChildren(...this.facts());
    const line = (name, text, id = {}) => make("tr", {}, make("th", {}, name), make("td", id, text));
    const generated = captions?.[row.trial] ?? [];
    const run = generated.find(([, , origin]) => origin)?.[2];
    const note = run ? `Captions from Table 2: ${run}. ` : captions ? "Models describe test trials only." : "";
    // A folder that has been moved, or is served by itself, has no gallery beside it.
    const hasGallery = overview.gallery && (gazecap.editable || /\/reports\/audit\/[^/]*$/.test(location.pathname));
    const gallery = run && hasGallery ? [make("a", { href: `../gallery.html#image-${encodeURIComponent(row.image)}` }, "All speakers of this image")] : [];
    const said = this.isCorrected ? [line("speaker", this.words.map(([text]) => text).join(" "), { id: "spoken" })] : [];
    const name = this.isCorrected ? "as transcribed" : row.flags.includes("draft") ? "speaker (DRAFT)" : "speaker";
    if (trial.transcript) said.push(line(name, trial.transcript, { id: "transcript" }));
    const variables = Object.entries(trial.variables).map(([key, value]) => `${key}: ${value}`).join(" · ");
    byId("captions").replaceChildren(make("table", {}, ...said, ...generated.map(([model, text]) => line(model, text))),
      make("small", {}, note, ...gallery), make("p", { id: "variables" }, variables));
  }

  mapOf(place) {
    return this.image.maps[this.trial.maps[this.placeOfBuilt.indexOf(place)]];
  }

  card(place) {
    const [text, start, end] = this.words[place];
    const style = `aspect-ratio: ${this.image.size.join(" / ")}`;
    const tile = (title, ...sources) => make("span", { class: "tile", style, title }, ...sources.map((src) => make("img", { src, alt: "" })));
    const raster = this.mapOf(place);
    const map = raster ? [`data:image/png;base64,${raster}`] : [];
    const looks = this.looks.filter((look) => look.position === place);
    const labels = [...new Set(looks.flatMap((look) => look.labels))].join(", ");
    const sounds = (this.lexicon.get(text) ?? []).map(([ipa, phones, origin]) => make("small", {}, `${ipa && `/${ipa}/ `}${phones} (${origin})`));
    const name = make("span", {}, make("b", {}, text), ` ${start.toFixed(2)}–${end.toFixed(2)} s`);
    if (this.row.dropped) return [name];
    return [
      make("span", { class: "pair" }, tile("Where the eyes rested", ...map), tile("The picture through that map", ...(raster ? [this.trial.picture, ...map] : []))),
      name, make("small", {}, `${plural(looks.length, "fixation")}${labels && `: ${labels}`}`), ...sounds];
  }

  meaningOfMap(place) {
    if (this.row.dropped || !this.placeOfBuilt.includes(place)) return "It has no map until it is part of a rebuilt trial.";
    if (this.mapOf(place)) return "Left: where the eyes rested on the way to this word. Right: the picture through that map.";
    return this.timed.length ? "Black, since no fixation began between the start of the word before and the start of this one."
      : "Black, since this corpus gives no fixation for this word.";
  }

  // A word that has been removed leaves none chosen, so that no other takes a click that was meant for it.
  choose(word) {
    this.chosen = word;
    whenStill(this.drawChoice);
  }

  drawChoice = () => {
    if (this.timeline.isDestroyed) return;
    const place = (this.place = this.chosen ? locate(this.words, this.chosen) : -1);
    if (place >= 0) this.chosen = this.words[place];
    for (const [n, nodes] of this.nodes.entries()) for (const node of nodes) node.classList.toggle("chosen", n === place);
    byId("focus").replaceChildren(...(place >= 0 ? [...this.card(place), make("small", {}, this.meaningOfMap(place))]
      : [make("small", {}, this.words.length ? "Click a word, or press →, to hear it and see its map." : "This trial has no timed words.")]));
    this.markHeard();
    this.onChoose();
  };

  playWord(word) {
    this.follows = false;
    this.choose(word);
    this.sound.play(word[START], word[END]);
  }

  // From a word that has been removed, it goes to its neighbour.
  stepWord(step) {
    const { words, chosen, place } = this;
    const following = chosen && place < 0 ? words.filter((word) => word[START] < chosen[START]).length : place + (step > 0);
    const word = words[Math.max(0, Math.min(words.length - 1, step > 0 ? following : following - 1))];
    if (word) this.playWord(word);
  }

  play(time) {
    this.follows = true;
    if (time === undefined) this.sound.toggle();
    else this.sound.play(time);
  }

  stopFollowing() {
    this.follows = false;
  }

  markHeard() {
    const { time, hasPlayed } = this.sound;
    this.heard = hasPlayed ? this.words.findLastIndex(([, start, end]) => start <= time && time < end) : -1;
    for (const [n, [button]] of this.nodes.entries()) button.classList.toggle("of-word", n === this.heard);
    this.timeline.mark(this.heard, this.place);
  }

  show(time) {
    moveEye(this.timed.find(({ start, end, x }) => start <= time && time <= end && x !== null));
    this.markHeard();
    if (this.follows && this.heard >= 0 && this.heard !== this.place) this.choose(this.words[this.heard]);
    this.timeline.moveCursor(time);
    byId("play").textContent = this.sound.frame ? "Pause" : "Play";
  }

  stop() {
    this.sound?.stop();
    this.timeline?.destroy();
    byId("play").textContent = "Play";
  }

  close() {
    this.stop();
    byId("words").replaceChildren();
  }
}
