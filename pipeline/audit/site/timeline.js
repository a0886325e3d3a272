// The waveform and the spectrogram, with the words over them and the fixations below. wavesurfer.js draws them.
const LONGEST_SPECTROGRAM_S = 120;
const MIN_PIXELS_PER_SECOND = 90;
const COLOURS = { word: "rgba(25, 113, 194, 0.10)", chosen: "rgba(25, 113, 194, 0.28)", heard: "rgba(255, 146, 43, 0.40)" };

class Timeline {
  // wavesurfer counts from the sound's first moment, which is not the audio file's.
  constructor(sound, { onWord, onDrag }) {
    this.first = sound.first;
    this.regions = WaveSurfer.Regions.create();
    const seconds = sound.samples.length / sound.rate;
    const label = (time) => `${+(time + this.first).toFixed(2)}`;
    const axis = WaveSurfer.Timeline.create({ height: 34, formatTimeCallback: label, timeInterval: 0.5, primaryLabelInterval: 1, secondaryLabelInterval: 1 });
    const spectrogram = sound.isSilent || seconds > LONGEST_SPECTROGRAM_S ? [] : [WaveSurfer.Spectrogram.create({
      height: 72, fftSamples: 128, noverlap: 96, scale: "linear", colorMap: "gray", labels: false, gainDB: 25, rangeDB: 55, preEmphasis: 6 })];
    this.wave = WaveSurfer.create({
      container: byId("timeline"), peaks: [sound.samples], duration: seconds, height: 72, barHeight: 0.65, autoCenter: false,
      waveColor: "#8795a8", progressColor: "#8795a8", cursorColor: "#d9480f", cursorWidth: 2,
      minPxPerSec: this.scale(), plugins: [...spectrogram, axis, this.regions],
    });
    this.ready = new Promise((resolve) => this.wave.once("ready", resolve));
    this.wave.on("interaction", (time) => sound.play(time + this.first));
    this.regions.on("region-clicked", (region, event) => {
      if (!this.words.includes(region)) return;
      event.stopPropagation();
      onWord(this.words.indexOf(region));
    });
    this.regions.on("region-updated", (region) => onDrag(this.words.indexOf(region), region.start + this.first, region.end + this.first));
    byId("zoom").oninput = () => this.wave.zoom(this.scale());
    this.words = [];
  }

  scale = () => Math.max(MIN_PIXELS_PER_SECOND, +byId("zoom").value);

  draw(words, looks) {
    const add = ({ start, end }, options) => this.regions.addRegion({ start: start - this.first, end: end - this.first, drag: false, ...options });
    this.regions.clearRegions();
    for (const look of looks) {
      const { element } = add(look, { resize: false, color: "#e6c24d", id: "look" });
      Object.assign(element.style, { top: "auto", bottom: "20px", height: "12px", borderLeft: "1px solid white" });
      element.title = look.labels.join(", ");
    }
    this.words = words.map((word, position) => {
      // A label may be wider than its word, and then lies over the next one.
      const content = make("span", { style: `display: block; width: max-content; position: relative; z-index: 3; top: ${position % 2 ? 54 : 0}px` }, word.text);
      const region = add(word, { content, resize: gazecap.editable, minLength: 0.01, color: COLOURS.word, id: `word word-${position}` });
      Object.assign(region.element.style, { height: "calc(100% - 34px)", borderLeft: "1px solid #1971c2", cursor: "pointer" });
      return region;
    });
  }

  show(time, heard, chosen) {
    this.wave.setTime(time - this.first);
    for (const [position, { element }] of this.words.entries()) {
      element.style.backgroundColor = COLOURS[position === heard ? "heard" : position === chosen ? "chosen" : "word"];
    }
  }

  destroy() {
    this.wave.destroy();
  }
}
