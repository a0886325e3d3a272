// One response in the queue: its sound, drawn with a line at its onset.
const LEAD_IN_S = 0.5;
const BESIDE_ONSET_S = 1;
// A clip is at full level. If most of it is this loud, it is only the room's noise, which must not roar.
const NOISE_LEVEL = 0.08;
const NOISE_GAIN = 0.1;

class Player {
  // `onPoint` gets the time of a click on the sound.
  constructor(clip, onPoint) {
    const seconds = atob(clip.samples).length / clip.rate;
    this.sound = new Sound(clip, clip.start, clip.start + seconds, (time) => this.wave?.setTime(time - clip.start));
    const { samples } = this.sound;
    const loudCount = samples.reduce((count, sample) => count + (Math.abs(sample) > NOISE_LEVEL), 0);
    if (loudCount > samples.length / 2) this.sound.samples = samples.map((sample) => sample * NOISE_GAIN);
    this.onPoint = onPoint;
  }

  // The silence before the answer would only cost time.
  playAnswer(onset) {
    const [firstLoud] = this.sound.loudPart();
    const start = Math.min(firstLoud, onset ?? Infinity) - LEAD_IN_S;
    this.sound.play(Math.max(start, this.sound.first));
  }

  playAll() {
    this.sound.play(this.sound.first);
  }

  playFrom(onset) {
    this.sound.play(onset, Math.min(onset + BESIDE_ONSET_S, this.sound.last));
  }

  playUpTo(onset) {
    this.sound.play(Math.max(onset - BESIDE_ONSET_S, this.sound.first), onset);
  }

  inside(time) {
    const latest = this.sound.last - 0.05;
    return roundedTo(3, Math.min(Math.max(time, this.sound.first), latest));
  }

  draw(onset) {
    const { samples, rate, first } = this.sound;
    const seconds = samples.length / rate;
    this.regions = WaveSurfer.Regions.create();
    const plugins = [timeAxis(first), this.regions];
    if (seconds <= LONGEST_SPECTROGRAM_S) plugins.unshift(spectrogram());
    this.wave = WaveSurfer.create({
      container: byId("timeline"),
      peaks: [samples],
      duration: seconds,
      height: 2 * LANE_PX,
      waveColor: "#8795a8",
      progressColor: "#8795a8",
      cursorColor: "#1d2530",
      plugins,
    });
    this.wave.on("interaction", (time) => this.onPoint(time + first));
    this.isDrawn = new Promise((resolve) => this.wave.once("ready", resolve));
    this.mark(onset);
  }

  async mark(onset) {
    await this.isDrawn;
    if (this.isClosed) return;
    this.regions.clearRegions();
    if (onset === null) return;
    const line = this.regions.addRegion({ start: onset - this.sound.first, color: "#d9480f", drag: false, id: "onset" });
    line.element.style.pointerEvents = "none"; // so that a click just beside it moves it
  }

  close() {
    this.isClosed = true;
    this.sound.stop();
    this.wave?.destroy();
  }
}
