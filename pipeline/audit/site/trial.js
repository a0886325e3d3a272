// One trial: the scene, the time axis and the words, all driven by one clock.
const MARGIN = 64;
const MIN_PIXELS_PER_SECOND = 110;

// Plays the audio if there is any, and otherwise just runs.
class Clock {
  constructor(url, seconds, onTick) {
    Object.assign(this, { seconds, onTick, time: 0, playing: false, audio: url ? byId("audio") : null });
    if (!url) return;
    this.audio.onerror = () => {
      this.audio = null;
      showProblem(`The recording is no longer at ${decodeURIComponent(url)}, so this trial plays without sound.`);
    };
    this.audio.src = url;
  }

  play(from = this.time < this.seconds ? this.time : 0, until = this.seconds) {
    this.stop();
    this.playing = true;
    byId("play").textContent = "Pause";
    if (this.audio) {
      this.audio.currentTime = from;
      this.audio.play().catch(() => {});
    }
    const started = performance.now();
    const tick = () => {
      const now = this.audio && !this.audio.ended ? this.audio.currentTime : from + (performance.now() - started) / 1000;
      this.time = Math.max(from, Math.min(now, until));
      this.onTick(Math.min(this.time, until - 1e-4));
      if (now >= until) this.stop();
      else this.frame = requestAnimationFrame(tick);
    };
    tick();
  }

  stop() {
    cancelAnimationFrame(this.frame);
    this.audio?.pause();
    this.playing = false;
    byId("play").textContent = "Play";
  }

  toggle() {
    if (this.playing) this.stop();
    else this.play();
  }
}

class TrialView {
  constructor(row, image) {
    const [name, , , , , , , , , file] = row;
    const trial = image.trials[name];
    Object.assign(this, { image, trial, picture: `images/${file}.jpg`, current: -1 });
    this.words = trial.words.map(([text, start, end]) => ({ text, start, end, nodes: [] }));
    this.looks = trial.fixations.map(([position, start, end, x, y, objects, labels]) => ({ position, start, end, x, y, objects, labels }));
    this.timed = this.looks.filter((look) => look.start !== null);
    this.seconds = Math.max(trial.audio?.seconds ?? 0, this.words.at(-1).end, this.timed.at(-1)?.end ?? 0);
    this.clock = new Clock(trial.audio?.url, this.seconds, (time) => this.show(time));
    this.describe(row);
    this.drawScene();
    this.drawTimeline();
    this.drawWords();
  }

  // Lights up with the word at `position`.
  of(position, node) {
    this.words[position]?.nodes.push(node);
    return node;
  }

  describe([name, flags, , score, loss, off, split, , origin]) {
    byId("trial-name").textContent = name;
    byId("transcript").textContent = this.trial.transcript;
    byId("facts").textContent = [
      `${split} split`, `${origin} alignment`, score !== null && `score ${score.toFixed(1)}`,
      `${this.looks.length} fixations`, loss !== null && `${percent(loss)} track loss`, off !== null && `${percent(off)} off the image`,
      !this.timed.length && "no fixation times", !this.trial.audio && "no audio", `flags: ${flags || "none"}`,
    ].filter(Boolean).join(" · ");
    const captions = gazecap.data.get("captions");
    const rows = (captions?.[name] ?? []).map(([model, text]) => make("tr", {}, make("th", {}, model), make("td", {}, text)));
    const note = rows.length ? "Captions from the last Table 2 that was built."
      : captions ? "Models describe test trials only." : "Captions appear here once Table 2 is built.";
    byId("captions").replaceChildren(make("table", {}, ...rows), make("small", {}, note));
    byId("mend").textContent = `To drop this trial, list ${name} in corrections/exclude.csv. To mend its words, ` +
      "correct its TextGrid in Praat and save it in corrections/textgrids.";
  }

  drawScene() {
    const [width, height] = this.image.size;
    const unit = width / 45;
    const nodes = [make("image", { href: this.picture, width, height, preserveAspectRatio: "none" })];
    const boxes = new Map(this.image.boxes.map(([id, ...rest]) => [id, rest]));
    const path = [];
    for (const [number, look] of this.looks.entries()) {
      let { x, y } = look;
      if (look.start !== null) {
        const r = unit * (0.5 + Math.sqrt(look.end - look.start));
        nodes.push(this.of(look.position, make("circle", { class: "look", cx: x, cy: y, r })));
      } else {
        // Only the boxes are known, so the path runs through the middle of their overlap.
        const held = look.objects.map((id) => boxes.get(id));
        if (!held.length) continue;
        for (const [label, left, top, right, bottom] of held) {
          const box = { class: "look", x: left, y: top, width: right - left, height: bottom - top };
          nodes.push(this.of(look.position, make("rect", box, make("title", {}, label))));
        }
        const middle = (low, high) => (Math.max(...held.map((b) => b[low])) + Math.min(...held.map((b) => b[high]))) / 2;
        [x, y] = [middle(1, 3), middle(2, 4)];
      }
      if (!path.includes(`${x},${y}`)) nodes.push(make("text", { x, y, "font-size": unit }, number + 1));
      path.push(`${x},${y}`);
    }
    nodes.splice(1, 0, make("polyline", { class: "path", points: path.join(" ") }));
    byId("scene").setAttribute("viewBox", `0 0 ${width} ${height}`);
    byId("scene").replaceChildren(...nodes, make("circle", { id: "eye", r: 2 * unit, visibility: "hidden" }));
  }

  drawTimeline() {
    const timeline = byId("timeline");
    const scale = Math.max(MIN_PIXELS_PER_SECOND, (timeline.parentNode.clientWidth - MARGIN - 12) / this.seconds);
    const at = (this.at = (time) => MARGIN + Math.max(time, 0) * scale);
    const bar = (kind, { start, end }, y, height) => ({ class: kind, x: at(start), width: at(end) - at(start), y, height });
    const nodes = [];
    let y = 0;
    const lane = (name, height) => nodes.push(make("text", { class: "axis", x: 0, y: (y += height) - height / 2 + 4 }, name));
    if (this.trial.audio) {
      const peaks = Array.from(atob(this.trial.audio.peaks), (byte) => byte.charCodeAt(0) / 255);
      const edge = (sign) => peaks.map((peak, n) => `${at(((n + 0.5) / peaks.length) * this.trial.audio.seconds)},${28 + sign * (0.5 + 26 * peak)}`);
      nodes.push(make("polygon", { class: "wave", points: [...edge(1), ...edge(-1).reverse()].join(" ") }));
      lane("audio", 58);
    }
    for (const [position, word] of this.words.entries()) {
      const onclick = (event) => { event.stopPropagation(); this.playWord(position); };
      nodes.push(this.of(position, make("rect", { ...bar("word", word, y, 32), onclick }, make("title", {}, word.text))));
    }
    nodes.push(...this.words.map((word, n) => make("text", { x: at(word.start) + 2, y: y + 13 + 15 * (n % 2) }, word.text)));
    lane("words", 34);
    if (this.timed.length) {
      const bars = this.timed.map((look) => this.of(look.position, make("rect", bar("look", look, y, 18), make("title", {}, look.labels.join(", ")))));
      nodes.push(...bars);
      lane("fixations", 20);
    }
    for (let second = 0; second <= this.seconds; second++) {
      nodes.push(make("text", { class: "axis", x: at(second), y: y + 12, "text-anchor": "middle" }, `${second} s`));
    }
    timeline.setAttribute("width", at(this.seconds) + 12);
    timeline.setAttribute("height", y + 16);
    timeline.onclick = (event) => this.clock.play(Math.max(0, (event.clientX - timeline.getBoundingClientRect().left - MARGIN) / scale));
    timeline.replaceChildren(...nodes, make("line", { id: "cursor", x1: MARGIN, x2: MARGIN, y1: 0, y2: y }));
  }

  drawWords() {
    const lexicon = new Map(this.image.lexicon);
    const style = `aspect-ratio: ${this.image.size.join(" / ")}`;
    const tile = (...sources) => make("span", { class: "tile", style }, ...sources.map((src) => make("img", { src, alt: "" })));
    byId("words").replaceChildren(...this.words.map((word, position) => {
      const raster = this.image.maps[this.trial.maps[position]];
      const map = `data:image/png;base64,${raster}`;
      const looks = this.looks.filter((look) => look.position === position);
      const labels = [...new Set(looks.flatMap((look) => look.labels))].join(", ");
      const sounds = lexicon.get(word.text).map(([ipa, phones, origin]) => make("small", {}, `${ipa && `/${ipa}/ `}${phones} (${origin})`));
      return this.of(position, make("button", { onclick: () => this.playWord(position) },
        make("span", { class: "pair" }, ...(raster ? [tile(map), tile(this.picture, map)] : [tile(), tile()])),
        make("span", {}, make("b", {}, word.text), " ", make("small", {}, `${word.start.toFixed(2)}–${word.end.toFixed(2)} s`)),
        make("small", {}, `${looks.length} fixation${looks.length === 1 ? "" : "s"}${labels && `: ${labels}`}`),
        ...sounds));
    }));
  }

  playWord(position) {
    const word = this.words[position];
    if (word) this.clock.play(word.start, word.end);
  }

  stepWord(step) {
    const position = Math.max(0, Math.min(this.words.length - 1, this.current + step));
    this.playWord(position);
  }

  show(time) {
    const x = this.at(time);
    for (const end of ["x1", "x2"]) byId("cursor").setAttribute(end, x);
    const scroller = byId("timeline").parentNode;
    if (x < scroller.scrollLeft || x > scroller.scrollLeft + scroller.clientWidth) scroller.scrollLeft = x - MARGIN;

    const look = this.timed.find(({ start, end }) => start <= time && time <= end);
    const eye = look ? { cx: look.x, cy: look.y, visibility: "visible" } : { visibility: "hidden" };
    for (const [name, value] of Object.entries(eye)) byId("eye").setAttribute(name, value);

    const position = this.words.findLastIndex((word) => word.start <= time);
    if (position === this.current) return;
    for (const node of this.words[this.current]?.nodes ?? []) node.classList.remove("of-word");
    for (const node of this.words[position]?.nodes ?? []) node.classList.add("of-word");
    this.current = position;
  }
}
