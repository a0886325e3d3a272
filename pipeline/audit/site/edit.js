// The form under a trial. Each change is saved at once, and the pages are rebuilt behind it.
const POLL_MS = 700;
const SHIFT_FIELDS = ["later", "right", "down"];
const IPA_FIELDS = ["ipa", "ipa2", "ipa3", "ipa4"];

function typedNumber(text) {
  const plain = text.trim().replace("−", "-").replace(",", ".");
  if (!/^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain)) throw new Error(`“${text}” is not a number`);
  return +plain;
}

class Editor {
  constructor(marks) {
    this.fields = byId("edit").elements;
    this.saves = new Saves(marks, () => this.refresh());
    const { word, start, end, added, checked, reason, whose } = this.fields;
    byId("edit").onsubmit = (event) => event.preventDefault();
    this.bind(word, (text) => this.editWords("rename", text));
    this.bind(start, (text) => this.moveWord(typedNumber(text), this.words[this.view.chosen][2]));
    this.bind(end, (text) => this.moveWord(this.words[this.view.chosen][1], typedNumber(text)));
    for (const name of IPA_FIELDS) {
      this.bind(this.fields[name], (text, former) => this.save({ pronunciation: [this.words[this.view.chosen][0], text.trim(), former] }));
    }
    for (const [n, name] of SHIFT_FIELDS.entries()) {
      this.bind(this.fields[name], (text) => this.save({ [whose.value]: replaced(this.state[whose.value], n, 1, typedNumber(text.trim() || "0")) }));
    }
    whose.onchange = () => (whose.blur(), this.fill());
    checked.onchange = () => this.toggleChecked();
    const buttons = {
      "add-before": () => this.addWord(-1),
      "add-after": () => this.addWord(1),
      remove: () => this.editWords("rename", ""),
      split: () => this.editWords("split"),
      join: () => this.editWords("join"),
      exclude: () => this.save(this.state.reason === null ? { exclude: reason.value } : { include: true }),
      undo: () => this.undo(),
    };
    for (const [id, action] of Object.entries(buttons)) byId(id).onclick = () => this.attempt(action);
    for (const field of [added, reason]) field.onkeydown = ({ key }) => void (key === "Escape" && (field.value = ""));
    document.addEventListener("visibilitychange", () => document.hidden || this.ask("state"));
    setInterval(() => this.poll(), POLL_MS);
  }

  // Leaving a field saves what was typed in it, unless Esc has put back what it showed.
  bind(field, save) {
    field.onkeydown = ({ key }) => void (key === "Escape" && (field.value = field.dataset.shown));
    field.onblur = () => {
      if (document.activeElement === field) return; // only the window has lost the focus
      const [typed, shown] = [field.value, field.dataset.shown];
      field.value = shown;
      if (typed !== shown) this.attempt(() => save(typed, shown));
      this.refresh();
    };
  }

  get typing() {
    return document.querySelector("#edit input[type=text]:focus");
  }

  get state() {
    return this.saves.current(this.trial);
  }

  get words() {
    return this.state.words ?? this.state.uncorrected;
  }

  async attempt(action) {
    const { trial } = this;
    try {
      showProblem("");
      await action();
    } catch (error) {
      showProblem(`Not saved${trial === this.trial ? "" : ` in ${trial}`}: ${error.message}`);
    }
  }

  save = (change) => this.saves.save(this.trial, change);

  ask = (action) => this.saves.ask(action, { trial: this.trial ?? null }).catch((error) => showProblem(error.message));

  // As soon as the address changes, so that a key that follows at once is for this trial. It is null for the list.
  open(trial) {
    if (trial === this.trial) return;
    this.typing?.blur();
    Object.assign(this, { trial, view: null });
    this.fields.reason.value = this.fields.added.value = "";
    this.saves.open(trial).catch((error) => showProblem(error.message));
    this.refresh();
  }

  attach(view) {
    this.view = view;
    view.onChoose = () => this.fill();
    view.beforeChoice = () => this.typing?.blur();
    view.isHeld = () => Boolean(this.typing);
    view.onDrag = (position, start, end) => this.attempt(() => {
      view.choose(position);
      view.redrawWords = true; // back to its place, if this is refused
      const [, oldStart, oldEnd] = this.words[position];
      return this.moveWord(Math.abs(start - oldStart) < 5e-4 ? oldStart : toMs(start), Math.abs(end - oldEnd) < 5e-4 ? oldEnd : toMs(end));
    }).then(() => this.refresh());
    this.refresh();
  }

  toggleChecked() {
    return this.attempt(() => this.save({ checked: !this.saves.marks.checked.includes(this.trial) }));
  }

  async undo() {
    this.typing?.blur();
    const { trial } = await this.saves.ask("undo");
    if (trial !== this.trial) go({ ...readAddress(), trial });
  }

  editWords(kind, ...values) {
    const words = wordEdits[kind](this.words, this.view.chosen, ...values);
    const limit = Math.max(this.view.sound.span[1], ...this.words.map(([, , end]) => end));
    for (const [text, start, end] of words) {
      if (!(start >= 0 && start < end)) throw new Error(`“${text}” would run from ${start} to ${end} s; a word starts before it ends`);
      if (end > limit + 1e-3) throw new Error(`“${text}” would end at ${end} s, but the audio ends at ${toMs(limit)} s`);
    }
    if (!words.length) throw new Error("a trial keeps at least one word; exclude it instead");
    return this.save({ words });
  }

  moveWord = (start, end) => this.editWords("move", start, end, this.fields.together.checked);

  addWord(side) {
    const { added } = this.fields;
    if (!/^\S+$/.test(added.value.trim())) throw (added.focus(), new Error("type one new word first"));
    const saved = this.editWords("add", added.value.trim(), side, this.view.sound.span);
    added.value = "";
    this.view.choose(this.view.chosen + (side > 0));
    return saved;
  }

  refresh() {
    const { marks } = this.saves;
    if (list.mark(marks) && !this.trial) redrawList();
    this.fields.checked.checked = marks.checked.includes(this.trial);
    // The words stay put under a hand that is typing in one or dragging one.
    const isHeld = (this.typing && this.typing.value !== this.typing.dataset.shown && this.typing.closest("#edit-word")) || byId("timeline").matches(":active");
    if (this.state && (!isHeld || this.saves.pending.length)) this.view?.correct(this.state);
    this.fill();
    this.report();
  }

  fill() {
    const { state, fields } = this;
    const show = (field, value) => {
      const isTyped = field === document.activeElement && field.value !== field.dataset.shown;
      if (!isTyped && field.value !== String(value)) field.value = value;
      if (!isTyped) field.dataset.shown = value;
    };
    const chosen = state && this.view?.words[this.view.chosen];
    byId("edit-word").hidden = !this.view?.words.length;
    byId("edit-word").disabled = !chosen;
    for (const [name, value] of Object.entries({ word: chosen?.text, start: chosen?.start, end: chosen?.end })) show(fields[name], value ?? "");
    byId("join").disabled = this.view?.chosen === this.view?.words.length - 1;
    const variants = (state?.pronunciations ?? []).filter(([word]) => word === chosen?.text);
    for (const [n, name] of IPA_FIELDS.entries()) {
      show(fields[name], variants[n]?.[1] ?? "");
      fields[name].hidden = n > variants.length && fields[name] !== document.activeElement;
      fields[name].disabled = !this.view?.lexicon.get(chosen?.text)?.length;
    }
    byId("edit-gaze").hidden = !overview.timed;
    byId("edit-gaze").disabled = byId("exclude").disabled = !state;
    for (const [n, name] of SHIFT_FIELDS.entries()) show(fields[name], state?.[fields.whose.value][n] ?? "");
    const others = { shift: ["participant_shift", "this participant's"], participant_shift: ["shift", "this trial's own"] }[fields.whose.value];
    byId("other-shift").textContent = state?.[others[0]].some(Boolean) ? `plus ${others[1]} ${state[others[0]].join(", ")}` : "";
    const isExcluded = Boolean(state) && state.reason !== null;
    if (isExcluded || fields.reason.readOnly) fields.reason.value = state?.reason ?? "";
    fields.reason.readOnly = isExcluded;
    byId("exclude").textContent = isExcluded ? "Bring back" : "Exclude";
  }

  report() {
    const { status, pending, offline } = this.saves;
    if (!status && !offline) return;
    const { building, waiting, build, fault, undoable } = status ?? {};
    byId("undo").disabled = !undoable && !pending.length;
    byId("status").textContent = offline ? `${plural(pending.length, "change")} waiting. ${STOPPED}` : pending.length ? "Saving…"
      : building ? (waiting ? "Saved. The rebuild waits for another run in this folder…" : "Saved. Rebuilding the maps and the list…")
      : fault ? "Saved, but the rebuild failed." : "Up to date.";
    byId("status").classList.toggle("alarm", offline);
    this.build ??= build;
    if (building || build === this.build || pending.length || this.isInUse()) return;
    this.build = build;
    if (fault) showProblem(fault);
    else reloadData();
  }

  isInUse = () => this.view?.sound.frame || this.typing || byId("timeline").matches(":active");

  async poll() {
    const { status } = this.saves;
    if (this.polling || !status || !(status.building || status.build !== this.build)) return;
    this.polling = true;
    await this.ask("status");
    this.polling = false;
  }
}
