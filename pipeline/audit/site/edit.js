// Under `gazecap audit --edit`, each change is saved at once, and the pages are rebuilt behind it.
const POLL_MS = 700;

class Editor {
  constructor() {
    this.fields = byId("edit").elements;
    this.queue = Promise.resolve();
    const { word, start, end, ipa, later, right, down, checked, reason } = this.fields;
    byId("edit").onsubmit = (event) => event.preventDefault();
    for (const field of [word, start, end]) field.onchange = () => this.changeWord(this.view.chosen, word.value, start.valueAsNumber, end.valueAsNumber);
    ipa.onchange = () => this.save({ pronunciation: [this.view.words[this.view.chosen].text, ipa.value] });
    for (const field of [later, right, down]) field.onchange = () => this.save({ shift: [later, right, down].map((own) => own.valueAsNumber || 0) });
    checked.onchange = () => this.save({ checked: checked.checked });
    byId("exclude").onclick = () => this.save(this.saved.reason === null ? { exclude: reason.value } : { include: true });
    byId("undo").onclick = () => this.undo();
    setInterval(() => this.poll(), POLL_MS);
  }

  // One request at a time, so that changes arrive in the order in which they were made.
  ask(action, content = {}) {
    const body = JSON.stringify({ trial: this.trial ?? null, ...content });
    const answer = this.queue.then(async () => {
      const response = await fetch(`../${action}`, { method: "POST", headers: { "Content-Type": "application/json" }, body })
        .catch(() => Promise.reject(new Error("gazecap audit --edit has stopped, so nothing is saved. Start it again.")));
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    });
    this.queue = answer.catch(() => {});
    return answer;
  }

  // `view` is null for an excluded trial, and `trial` too for the list.
  async open(trial, view) {
    Object.assign(this, { trial, view });
    if (view) view.onDrag = (position, start, end) => this.changeWord(position, view.words[position].text, start, end);
    if (view) view.onChoose = () => this.fillWord();
    await this.ask("state").then((answer) => this.apply(answer), (error) => showProblem(error.message));
  }

  async save(change) {
    try {
      this.apply(await this.ask("save", change));
      showProblem("");
    } catch (error) {
      await this.open(this.trial, this.view);
      showProblem(`Not saved: ${error.message}`);
    }
  }

  async undo() {
    try {
      const answer = await this.ask("undo");
      if (answer.trial === this.trial) this.apply(answer);
      else go({ ...readAddress(), trial: answer.trial });
    } catch (error) {
      showProblem(error.message);
    }
  }

  // A neighbour that touches the word, or that it now overlaps, gives way.
  changeWord(position, text, start, end) {
    const words = this.view.words.map((word) => [word.text, word.start, word.end]);
    const [before, [, oldStart, oldEnd], after] = [words[position - 1], words[position], words[position + 1]];
    [start, end] = [start, end].map((time) => +time.toFixed(3));
    if (before && (start < before[2] || oldStart - before[2] < 0.002)) before[2] = start;
    if (after && (end > after[1] || after[1] - oldEnd < 0.002)) after[1] = end;
    words[position] = [text, start, end];
    this.view.chosen = position;
    return this.save({ words });
  }

  apply(answer) {
    list.mark(answer.marks);
    this.report(answer);
    if (answer.trial !== (this.trial ?? null)) return;
    if (!this.trial) return list.arrange(readAddress()), list.draw(readAddress());
    const saved = (this.saved = answer.saved);
    const { later, right, down, checked, reason } = this.fields;
    [later.value, right.value, down.value] = saved.shift;
    checked.checked = saved.checked;
    reason.value = saved.reason ?? "";
    reason.disabled = saved.reason !== null;
    byId("exclude").textContent = saved.reason === null ? "Exclude" : "Bring back";
    byId("edit-word").hidden = !this.view;
    byId("edit-gaze").hidden = !answer.timed;
    this.view?.correct(saved);
    this.view?.draw();
  }

  fillWord() {
    const { word, start, end, ipa } = this.fields;
    const chosen = this.view.words[this.view.chosen];
    byId("edit-word").disabled = !chosen;
    [word.value, start.value, end.value] = chosen ? [chosen.text, chosen.start, chosen.end] : ["", "", ""];
    ipa.value = new Map(this.saved?.pronunciations).get(chosen?.text) ?? "";
    ipa.disabled = !this.view.lexicon.get(chosen?.text)?.length;
  }

  report({ building, builds, fault, undoable }) {
    byId("undo").disabled = !undoable;
    byId("status").textContent = building ? "Saved. Rebuilding the maps and the list…" : fault ? "Saved, but the rebuild failed." : "Up to date.";
    if (fault && !building && fault !== this.fault) showProblem(fault);
    this.fault = fault;
    this.builds ??= builds;
    this.watching = building || builds !== this.builds;
    if (!building && builds !== this.builds && !this.isInUse()) {
      this.builds = builds;
      if (!fault) reloadData();
    }
  }

  isInUse = () => this.view?.sound.frame || document.querySelector("#edit input:not([type=checkbox]):focus, #timeline:active");

  poll() {
    if (this.watching) this.ask("status").then((answer) => this.report(answer), (error) => showProblem(error.message));
  }
}
