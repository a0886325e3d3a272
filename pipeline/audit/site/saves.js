// The one queue of requests to `gazecap audit --edit`. It knows what is saved, and what is still on its way.
const RETRY_MS = 1000;
// The part of a trial's saved state that each kind of change replaces, and so has to know the version of.
const PARTS = { words: "words", shift: "shift", participant_shift: "participant_shift", exclude: "reason", include: "reason" };
const STOPPED = "gazecap audit --edit has stopped. Start it again, and leave this page open: it then saves what is waiting.";

class Saves {
  // `onChange` is called whenever what `current` or `marks` return may be different.
  constructor(marks, onChange) {
    Object.assign(this, { savedMarks: marks, onChange, known: new Map(), pending: [], queue: Promise.resolve(), status: null, offline: false });
    window.onbeforeunload = (event) => void (this.pending.length && event.preventDefault());
  }

  // One at a time, so that changes arrive in the order in which they were made.
  enqueue(work) {
    const done = this.queue.then(work);
    this.queue = done.catch(() => {});
    return done;
  }

  async post(action, content) {
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) };
    for (;;) {
      const reply = await fetch(`../${action}`, request).then(async (response) => [response.ok, await response.text()]).catch(() => null);
      this.offline = !reply;
      if (reply?.[0]) return JSON.parse(reply[1]);
      if (reply || action === "undo") throw new Error(reply?.[1] ?? STOPPED); // a second undo would undo another change
      this.onChange();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  take(answer) {
    this.status = answer;
    this.savedMarks = answer.marks ?? this.savedMarks;
    if (answer.saved) this.known.set(answer.trial, answer);
    if (answer.problem) showProblem(answer.problem);
    this.onChange();
    return answer;
  }

  ask = (action, content = {}) => this.enqueue(async () => this.take(await this.post(action, content)));

  // What was known of a trial may be old, so it cannot be edited until the answer is here.
  open(trial) {
    this.known.delete(trial);
    return this.ask("state", { trial });
  }

  // A change builds on the one before it to the same part, and fails with it.
  save(trial, change) {
    const part = PARTS[Object.keys(change)[0]];
    const before = part && this.pending.findLast((other) => other.trial === trial && other.part === part);
    const entry = { trial, change, part };
    const seen = this.known.get(trial)?.versions[part];
    this.pending.push(entry);
    this.onChange();
    return this.enqueue(async () => {
      try {
        if (before?.error) throw before.error;
        const answer = await this.post("save", { trial, ...change, versions: part ? { [part]: before ? before.version ?? "" : seen } : {} });
        entry.version = answer.versions?.[part];
        this.pending.shift();
        this.take(answer);
      } catch (error) {
        entry.error = error;
        const state = await this.post("state", { trial }).catch(() => this.status);
        this.pending.shift();
        this.take(state);
        throw error;
      }
    });
  }

  // A trial's corrections as they will be, or undefined if they have not come yet.
  current(trial) {
    if (!this.known.has(trial)) return undefined;
    const state = { ...this.known.get(trial).saved };
    for (const { change, part } of this.pending.filter((entry) => entry.trial === trial)) {
      if (part) state[part] = part === "reason" ? change.exclude ?? null : change[part];
      if (!change.pronunciation) continue;
      const [word, ipa, former] = change.pronunciation;
      const rows = former ? state.pronunciations.map((row) => (row[0] === word && row[1] === former ? [word, ipa] : row)) : [...state.pronunciations, [word, ipa]];
      state.pronunciations = rows.filter(([, sound]) => sound);
    }
    return state;
  }

  get marks() {
    const checked = new Set(this.savedMarks.checked);
    for (const { trial, change } of this.pending) if ("checked" in change) checked[change.checked ? "add" : "delete"](trial);
    return { ...this.savedMarks, checked: [...checked] };
  }
}
