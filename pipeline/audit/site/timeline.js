// The waveform and the spectrogram, with the words over them and the fixations below. wavesurfer.js draws them.
const LONGEST_SPECTROGRAM_S = 120;
const MIN_PIXELS_PER_SECOND = 90;
const COLOURS = { word: "rgba(25, 113, 194, 0.10)", chosen: "rgba(25, 113, 194, 0.28)", heard: "rgba(255, 146, 43, 0.40)" };

class Timeline {
  // The regions, and the words that they show.
  words = [];
  looks = [];
  shown = [];

  // wavesurfer counts from the sound's first moment, which is not the audio file's. `from` is the time at the left edge.
  constructor(sound, from, { onSeek, onWord, onDrag }) {
    this.first = sound.first;
    this.regions = WaveSurfer.Regions.create();
    const seconds = sound.samples.length / sound.rate;
    const label = (time) => `${+(time + this.first).toFixed(2)}`;
    const axis = WaveSurfer.Timeline.create({ height: 34, formatTimeCallback: label, timeInterval: 0.5, primaryLabelInterval: 1, secondaryLabelInterval: 1 });
    const spectrogram = sound.isSilent || seconds > LONGEST_SPECTROGRAM_S ? [] : [WaveSurfer.Spectrogram.create({
      height: 72, fftSamples: 128, noverlap: 96, scale: "linear", colorMap: "gray", labels: false, gainDB: 25, rangeDB: 55, preEmphasis: 6 })];
    // So that nothing below it moves while it is drawn.
    byId("timeline").style.minHeight = `${72 * (1 + spectrogram.length) + 34}px`;
    this.wave = WaveSurfer.create({
      container: byId("timeline"), peaks: [sound.samples], duration: seconds, height: 72, barHeight: 0.65, autoCenter: false,
      waveColor: "#8795a8", progressColor: "#8795a8", cursorColor: "#d9480f", cursorWidth: 2,
      minPxPerSec: this.scale(), plugins: [...spectrogram, axis, this.regions],
    });
    this.from = from;
    this.ready = new Promise((resolve) => this.wave.once("ready", resolve)).then(() => {
      this.wave.setTime(sound.time - this.first);
      this.wave.setScrollTime(from - this.first);
      this.wave.on("scroll", (start) => (this.from = start + this.first));
    });
    const wordOf = (region) => this.shown[this.words.indexOf(region)];
    this.wave.on("interaction", (time) => onSeek(time + this.first));
    this.regions.on("region-clicked", (region, event) => {
      if (!wordOf(region)) return;
      event.stopPropagation();
      onWord(wordOf(region));
    });
    this.regions.on("region-updated", (region, side) => onDrag(wordOf(region), side === "start" ? START : END, region[side] + this.first));
    byId("zoom").oninput = () => this.wave.zoom(this.scale());
  }

  scale = () => Math.max(MIN_PIXELS_PER_SECOND, +byId("zoom").value);

  // Regions are moved and not made anew, since a new one takes no clicks at first.
  fit(regions, spans, create) {
    for (const region of regions.splice(spans.length)) region.remove();
    for (const [n, [start, end]] of spans.entries()) {
      const times = { start: start - this.first, end: end - this.first };
      if (regions[n]) regions[n].setOptions(times);
      else regions[n] = create({ ...times, drag: false }, n);
    }
  }

  draw(words, looks) {
    this.shown = words;
    this.fit(this.looks, looks.map(({ start, end }) => [start, end]), (options) => {
      const region = this.regions.addRegion({ ...options, resize: false, color: "#e6c24d", id: "look" });
      Object.assign(region.element.style, { top: "auto", bottom: "20px", height: "12px", borderLeft: "1px solid white" });
      return region;
    });
    this.fit(this.words, words.map(([, ...span]) => span), (options, place) => {
      // A label may be wider than its word, and then lies over the next one.
      const content = make("span", { style: `display: block; width: max-content; position: relative; z-index: 3; top: ${place % 2 ? 54 : 0}px` });
      const region = this.regions.addRegion({ ...options, content, resize: gazecap.editable, minLength: 0.01, color: COLOURS.word, id: `word word-${place}` });
      Object.assign(region.element.style, { height: "calc(100% - 34px)", borderLeft: "1px solid #1971c2", cursor: "pointer" });
      return region;
    });
    for (const [n, look] of looks.entries()) this.looks[n].element.title = look.labels.join(", ");
    for (const [n, [text]] of words.entries()) this.words[n].content.textContent = text;
  }

  mark(heard, chosen) {
    for (const [place, { element }] of this.words.entries()) {
      element.style.backgroundColor = COLOURS[place === heard ? "heard" : place === chosen ? "chosen" : "word"];
    }
  }

  moveCursor(time) {
    this.wave.setTime(time - this.first);
  }

  destroy() {
    this.isDestroyed = true;
    this.wave.destroy();
  }
}
