// Plays a trial from its own samples. An <audio> element cannot seek exactly, and on some servers not at all.
const MU_LAW = Float32Array.from({ length: 256 }, (_, byte) => {
  const code = ~byte & 0xff;
  const size = (((code & 0x0f) << 3) + 0x84 << ((code >> 4) & 7)) - 0x84;
  return (code & 0x80 ? -size : size) / 32768;
});
let speakers = null;

class Sound {
  // Times are on the audio file's clock. From `first` to `last`, whatever the clip does not cover is silence.
  constructor(clip, first, last, onTime) {
    Object.assign(this, { first, last, onTime, time: first, rate: clip?.rate ?? 100, isSilent: !clip });
    this.samples = new Float32Array(Math.ceil((last - first) * this.rate) + 1);
    const bytes = clip ? atob(clip.samples) : "";
    this.span = clip ? [clip.start, clip.start + bytes.length / clip.rate] : [0, Infinity];
    const lead = clip ? Math.round((clip.start - first) * this.rate) : 0;
    for (let n = 0; n < bytes.length; n++) this.samples[lead + n] = MU_LAW[bytes.charCodeAt(n)];
  }

  // Without an end, it stops with the sound, though the gaze may go on.
  play(start, end = start < this.span[1] - 0.01 ? Math.min(this.last, this.span[1]) : this.last) {
    this.stop();
    this.hasPlayed = true;
    if (!this.isSilent) {
      speakers ??= new AudioContext();
      speakers.resume();
      const part = this.samples.subarray(...[start, end].map((time) => Math.max(0, Math.round((time - this.first) * this.rate))));
      const buffer = new AudioBuffer({ length: part.length || 1, sampleRate: this.rate });
      buffer.copyToChannel(part, 0);
      this.source = new AudioBufferSourceNode(speakers, { buffer });
      this.source.connect(speakers.destination);
      this.source.start();
    }
    const began = performance.now();
    const tick = () => {
      // It stops just inside a word, which therefore stays the one that is shown.
      this.time = Math.min(start + (performance.now() - began) / 1000, Math.max(start, end - 1e-4));
      this.frame = this.time < end - 2e-4 ? requestAnimationFrame(tick) : null;
      this.onTime(this.time);
    };
    tick();
  }

  stop() {
    cancelAnimationFrame(this.frame);
    this.source?.stop();
    this.frame = this.source = null;
  }

  // From its first loud sample to its last. The clip is at full level.
  loudPart() {
    const isLoud = (sample) => Math.abs(sample) > 0.1;
    return [this.samples.findIndex(isLoud), this.samples.findLastIndex(isLoud)].map((n) => this.first + n / this.rate);
  }

  toggle() {
    if (!this.frame) return this.play(this.time < Math.min(this.last, this.span[1]) - 0.01 ? this.time : this.first);
    this.stop();
    this.onTime(this.time);
  }
}
