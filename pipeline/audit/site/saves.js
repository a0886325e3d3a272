// The one queue of requests to `gazecap audit --edit`. It knows what is saved, and what is still on its way.
//
// A change is a function from a subject's corrections to their new values. It runs when the user makes it, and again
// when its turn comes, on what is really saved by then. It throws if what it was meant for is no longer there.
const RETRY_MS = 1000;
const STOPPED = "gazecap audit --edit has stopped. Start it again, and leave this page open: it then saves what is waiting.";
const CHANGED = "another tab, an undo or a rebuild has changed this meanwhile. The page shows what is saved";

class Saves {
  pending = [];
  queue = Promise.resolve();
  status = null;
  offline = false;

  // `onChange` is called whenever `current` or the status may be different.
  constructor(saved, onChange) {
    Object.assign(this, { saved, current: saved, onChange });
  }

  // `current` is the corrections as they will be.
  update() {
    this.current = this.saved;
    for (const { subject, change } of this.pending.filter((entry) => entry.change)) {
      try {
        this.current = this.current.changed(subject, change(this.current.of(subject)));
      } catch {
        // It is refused, with the reason, when its turn comes.
      }
    }
    this.onChange();
  }

  // One at a time, so that changes arrive in the order in which they were made. An `entry` is pending until then.
  enqueue(work, entry) {
    if (entry) this.pending.push(entry);
    const done = this.queue.then(work).finally(() => {
      this.pending = this.pending.filter((other) => other !== entry);
      this.update();
    });
    this.queue = done.catch(() => {});
    if (entry) this.update();
    return done;
  }

  async post(action, content) {
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) };
    for (;;) {
      const reply = await fetch(`../${action}`, request).then(async (response) => [response.ok, await response.text()]).catch(() => null);
      this.offline = !reply;
      if (reply?.[0]) return JSON.parse(reply[1]);
      if (reply || ["undo", "redo"].includes(action)) throw new Error(reply?.[1] ?? STOPPED); // a second try could take a second step
      this.onChange();
      await pause(RETRY_MS);
    }
  }

  // The page counts as up to date only once it has the data of the last rebuild.
  async request(action, content) {
    const answer = await this.post(action, content);
    if (!answer.building && this.status?.building) await catchUp();
    if (answer.fault !== this.status?.fault) showProblem("rebuild", answer.fault && `The rebuild failed. ${answer.fault}`);
    if (answer.saved || answer.problem) showProblem("files", answer.problem);
    if (answer.saved) this.saved = this.saved.updated(answer.saved);
    this.status = answer;
    return answer;
  }

  ask(action, trial = null) {
    return this.enqueue(() => this.request(action, { trial })).catch((error) => showProblem("files", error.message));
  }

  // Throws at once if the change is wrong already.
  save(subject, change) {
    change(this.current.of(subject));
    const entry = { subject, change, isRefused: false };
    const send = async () => {
      const own = this.saved.of(subject);
      const values = change(own);
      const was = Object.fromEntries(Object.keys(values).map((part) => [part, own(part)]));
      const answer = await this.request("save", { trial: subject.trial, word: subject.word, new: values, was });
      if (answer.outdated) await send();
    };
    return this.enqueue(() => send().catch((error) => {
      entry.isRefused = true;
      throw error;
    }), entry);
  }

  // An undo that was meant for a change that has been refused since must not take back the one before it.
  retrace(action) {
    const meant = action === "undo" && this.pending.findLast((entry) => entry.change && !entry.isUndone);
    if (meant) meant.isUndone = true;
    return this.enqueue(async () => (meant?.isRefused ? null : (await this.request(action, {})).trial), {});
  }
}
