// The form under a trial. Each change is saved at once, and the pages are rebuilt behind it.
const POLL_MS = 700;
const SHIFT_FIELDS = ["later", "right", "down"];
const IPA_FIELDS = ["ipa", "ipa2", "ipa3", "ipa4"];
const WORD_FIELDS = ["word", "start", "end", ...IPA_FIELDS];

// Nobody's change is overwritten unseen.
function requireSame(now, shown) {
  if (JSON.stringify(now) !== JSON.stringify(shown)) throw new Error(CHANGED);
}

class Editor {
  subject = null; // the trial on show
  reasons = new Map(); // by trial, those that are typed but not yet given

  constructor(saved) {
    const form = (this.form = byId("edit").elements);
    this.saves = new Saves(saved, () => whenStill(drawCurrent));
    this.fields = Object.fromEntries([...WORD_FIELDS, ...SHIFT_FIELDS, "transcript"].map((name) => [name, new Field(form[name])]));
    const buttons = {
      "add-before": () => this.addWord(-1),
      "add-after": () => this.addWord(1),
      remove: () => this.editWord("Remove", this.chosen, wordEdits.remove),
      split: () => this.editWord("Split", this.chosen, wordEdits.split),
      join: () => this.joinWords(),
      "place-words": () => this.placeWords(),
      exclude: () => (form.reason.readOnly ? this.bringBack() : this.exclude()),
      undo: () => this.retrace("undo"),
      redo: () => this.retrace("redo"),
    };
    // The click has left a field first. If that text was refused, the button would act on something else than was meant.
    for (const [id, action] of Object.entries(buttons)) byId(id).onclick = () => void (this.refusedAt !== hand.gesture && action());
    byId("remove").onpointerdown = () => WORD_FIELDS.forEach((name) => this.fields[name].cancel());
    byId("timeline").onpointerdown = leaveField;
    byId("edit").onsubmit = (event) => event.preventDefault();
    for (const name of ["pointerdown", "focusin"]) byId("edit").addEventListener(name, () => view?.stopFollowing());
    form.checked.onclick = () => this.check(form.checked.checked);
    form.whose.onchange = () => {
      form.whose.blur();
      this.fill();
    };
    form.reason.oninput = () => this.reasons.set(this.subject.trial, form.reason.value);
    form.reason.onkeydown = ({ key, isComposing }) => {
      if (isComposing || form.reason.readOnly) return;
      if (key === "Enter") this.exclude();
      if (key === "Escape") this.reasons.delete(this.subject.trial);
      this.fill();
    };
    form.added.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) this.addWord(1);
      if (key === "Escape") form.added.value = "";
    };
    window.onbeforeunload = (event) => {
      if (this.saves.pending.length || Object.values(this.fields).some((field) => field.isTyped)) event.preventDefault();
    };
    this.poll();
  }

  async poll() {
    for (;;) {
      await pause(POLL_MS);
      if (this.saves.status?.building) await this.saves.ask("status");
    }
  }

  askState() {
    this.saves.ask("state", this.subject?.trial);
  }

  // As soon as the address changes, so that a key that follows at once is for this trial. It is null for the list.
  open(row) {
    if (row?.trial === this.subject?.trial) return;
    for (const field of Object.values(this.fields)) field.commit();
    this.subject = row && { trial: row.trial, participant: row.participant };
    this.form.added.value = "";
    this.askState();
  }

  get own() {
    return this.saves.current.of(this.subject);
  }

  get words() {
    return this.own("words") ?? view.trial.words;
  }

  // The same press may have saved a field, which is not drawn yet. This is the word on show as that has left it.
  asNow(word) {
    return word && this.words[locate(this.words, word)];
  }

  get chosen() {
    return this.asNow(view?.chosen);
  }

  // `control` names it in a message. Returns whether the change was taken, which is before it is saved.
  save(control, subject, change, typed, onSaved) {
    const topic = `${subject.trial} ${control}`;
    const refuse = (error) => showProblem(topic, `Not saved in ${subject.trial} (${control}${typed ? `: “${typed}”` : ""}): ${error.message}.`);
    try {
      this.saves.save(subject, change).then(onSaved, refuse);
      showProblem(topic, "");
      return true;
    } catch (error) {
      this.refusedAt = hand.gesture;
      refuse(error);
      whenStill(drawCurrent);
      return false;
    }
  }

  // `edit` is as those of `wordEdits`. It is for this `word`, wherever that is by the time that it is saved.
  editWord(control, word, edit, typed, shown = view) {
    if (!word) return false;
    const { trial: built, sound, row } = shown;
    return this.save(control, { trial: row.trial }, (own) => {
      const words = own("words") ?? built.words;
      const at = locate(words, word);
      requireSame(words[at]?.[0], word[0]);
      return { words: checkedWords(edit(words, at), Math.max(sound.span[1], words.at(-1)[END])) };
    }, typed);
  }

  // `time` is a function, since a typed time may be no number.
  moveEdge(word, edge, time, typed, shown) {
    const together = this.form.together.checked;
    return this.editWord(edge === START ? "start" : "end", word, (words, at) => {
      if (Math.abs(words[at][edge] - word[edge]) > SAME_TIME_S) throw new Error(CHANGED);
      return wordEdits.move(words, at, edge, time(), together);
    }, typed, shown);
  }

  drag(word, edge, time) {
    this.moveEdge(this.asNow(word), edge, () => toMs(time));
    whenStill(drawCurrent);
  }

  joinWords() {
    if (!this.chosen) return;
    const next = this.words[this.words.indexOf(this.chosen) + 1];
    this.editWord("Join", this.chosen, (words, at) => wordEdits.join(words, at, next));
  }

  addWord(side) {
    if (!this.chosen) return;
    const { added } = this.form;
    const [text, word, { span }] = [added.value, this.chosen, view.sound];
    const at = this.words.indexOf(word);
    const add = (words, place) => {
      if (!text.trim()) throw new Error("type the new word first");
      return wordEdits.add(words, place, text, side, span);
    };
    if (!this.editWord("a new word", word, add, text)) return;
    added.value = "";
    view.choose(this.words[at + (side > 0)]);
  }

  // Evenly spread words are wrong words, so the trial stays excluded until the user has placed them and brings it back.
  placeWords() {
    if (!view) return;
    const transcript = this.own("transcript") ?? view.trial.transcript ?? "";
    const texts = wordsIn(transcript.replace(/\[[^\]]*\]|\{[^}]*\}/g, " "));
    const [start, end] = view.sound.loudPart();
    this.save("Place its words", this.subject, (own) => {
      requireSame(own("words")?.length ?? 0, 0);
      if (!texts.length) throw new Error("type its transcript first");
      return { words: checkedWords(sharing(texts, toMs(start), toMs(end)), Infinity), reason: own("reason") ?? overview.placing };
    });
  }

  check(isChecked = !this.own("checked")) {
    this.save("checked", this.subject, () => ({ checked: isChecked || null }));
  }

  exclude() {
    const { trial } = this.subject;
    const reason = oneLine(this.form.reason.value);
    this.save("Exclude", this.subject, (own) => {
      if (!reason) throw new Error("give a reason for excluding this trial");
      requireSame(own("reason"), null);
      return { reason };
    }, reason, () => oneLine(this.reasons.get(trial) ?? "") === reason && this.reasons.delete(trial));
  }

  bringBack() {
    const shown = this.form.reason.value;
    this.save("Bring back", this.subject, (own) => {
      requireSame(oneLine(own("reason") ?? shown), shown);
      return { reason: null };
    });
  }

  // It shows the trial that was changed, unless the user has gone on to something else.
  async retrace(action) {
    const { gesture } = hand;
    showProblem("history", "");
    try {
      const trial = await this.saves.retrace(action);
      if (!trial || trial === this.subject?.trial) return;
      if (gesture === hand.gesture) go({ ...readAddress(), trial }, true);
      else showProblem("history", `A change to ${trial} has been ${action}ne.`);
    } catch (error) {
      showProblem("history", `Not ${action}ne: ${error.message}.`);
    }
  }

  // A part that is being typed in stays. None is ever disabled, or what is typed after a click on it would be the page's keys.
  allow(id, isShown, isEnabled = true) {
    const part = byId(id);
    if (Object.values(this.fields).some((field) => field.isTyped && part.contains(field.input))) return;
    part.hidden = !isShown;
    part.classList.toggle("idle", !isEnabled);
    for (const field of [...part.elements].filter(isTextField)) field.readOnly = !isEnabled;
  }

  fill() {
    const { form, own, subject } = this;
    const row = list.byTrial.get(subject.trial);
    if (view || !row.file) { // or else the trial is on its way, and the form keeps its shape
      const isUnaligned = Boolean(view && row.dropped && !view.words.length);
      byId("place-words").hidden = !isUnaligned;
      this.allow("edit-transcript", isUnaligned || (row.origin === "computed" && !own("textgrid")));
      this.allow("edit-word", view?.words.length, view?.place >= 0);
    } else {
      for (const id of ["edit-transcript", "edit-word"]) this.allow(id, !byId(id).hidden, false);
    }
    this.fillWord(view?.words[view.place], view);
    this.fillShift();
    const mended = own("transcript");
    this.fields.transcript.show(oneLine(mended ?? view?.trial.transcript ?? ""), (text) => this.save("transcript", subject, (now) => {
      requireSame(now("transcript"), mended);
      return { transcript: oneLine(text) || null };
    }, text));
    const reason = own("reason") === null ? this.reasons.get(subject.trial) ?? "" : oneLine(own("reason"));
    if (form.reason.value !== reason) form.reason.value = reason;
    form.reason.readOnly = own("reason") !== null;
    form.checked.checked = Boolean(own("checked"));
    byId("exclude").textContent = form.reason.readOnly ? "Bring back" : "Exclude";
  }

  fillWord(word, shown) {
    const { fields } = this;
    fields.word.show(word?.[0] ?? "", (text) => this.editWord("word", word, (words, at) => wordEdits.rename(words, at, text), text, shown));
    for (const [name, edge] of Object.entries({ start: START, end: END })) {
      fields[name].show(word ? toMs(word[edge]) : "", (text) => this.moveEdge(word, edge, () => typedNumber(text), text, shown));
    }
    const subject = { ...this.subject, word: word?.[0] };
    const all = this.saves.current.of(subject)("pronunciation");
    const variants = (all ?? []).filter(Boolean);
    for (const [n, name] of IPA_FIELDS.entries()) {
      fields[name].show(variants[n] ?? "", (text) => this.save("pronunciation", subject, (own) => {
        requireSame(own("pronunciation"), all);
        const others = (all ?? []).filter((ipa) => ipa !== variants[n]);
        const typed = oneLine(text) && !others.includes(oneLine(text)) ? [oneLine(text)] : [];
        const next = replaced(others, variants[n] ? all.indexOf(variants[n]) : others.length, 0, ...typed);
        return { pronunciation: next.length ? next : null };
      }, text));
      fields[name].input.hidden = n > variants.length && fields[name].input !== document.activeElement;
      fields[name].input.readOnly ||= !shown?.lexicon.get(word?.[0])?.length && !all && !fields[name].isTyped;
    }
  }

  fillShift() {
    const { own, subject } = this;
    const part = this.form.whose.value;
    const shown = own(part) ?? NO_SHIFT;
    this.allow("edit-gaze", overview.timed);
    for (const [n, name] of SHIFT_FIELDS.entries()) {
      this.fields[name].show(shown[n], (text) => this.save(`gaze ${name}`, subject, (now) => {
        requireSame((now(part) ?? NO_SHIFT)[n], shown[n]);
        const shift = replaced(now(part) ?? NO_SHIFT, n, 1, +typedNumber(text.trim() || "0").toFixed(4));
        return { [part]: isShifted(shift) ? shift : null };
      }, text));
    }
  }

  report() {
    const { status, pending, offline } = this.saves;
    const { building, waiting, fault } = status ?? {};
    // They only look disabled, since the press on one may itself save a field.
    for (const id of ["undo", "redo"]) byId(id).setAttribute("aria-disabled", !status?.[id]);
    showProblem("offline", offline && `${plural(pending.length, "change")} waiting. ${STOPPED}`);
    byId("status").textContent = offline ? "Stopped." : pending.length ? "Saving…" : !status ? ""
      : building ? (waiting ? "Saved. The rebuild waits for another run in this folder…" : "Saved. Rebuilding the maps and the list…")
      : fault ? "Saved, but the rebuild failed." : "Up to date.";
  }
}
