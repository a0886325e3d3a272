// The overview: stages, participants, and the list of trials. The list's search and order live in the address.
const PAGE_ROWS = 200;
const collator = new Intl.Collator(undefined, { numeric: true });
const GAZE_COLUMNS = [["track_loss", "Track loss", percent], ["off_image", "Off image", percent]];

// A column is [key, heading, format]. Columns without a single value are left out.
function drawTable(container, columns, rows, heading = (key, text) => make("th", {}, text), all = rows) {
  const isEmpty = (value) => value === null || value === undefined || value === "";
  const shown = columns.filter(([key]) => !all.length || all.some((row) => !isEmpty(row[key])));
  const cell = (row, [key, text, format = String]) => make("td", { "data-heading": text }, isEmpty(row[key]) ? "" : format(row[key]));
  const scrolled = container.firstChild?.scrollLeft ?? 0;
  container.replaceChildren(make("div", { class: "scroll" }, make("table", {},
    make("thead", {}, make("tr", {}, ...shown.map(([key, text]) => heading(key, text)))),
    make("tbody", {}, ...rows.map((row) => make("tr", {}, ...shown.map((column) => cell(row, column))))))));
  if (scrolled) container.firstChild.scrollLeft = scrolled;
}

class TrialList {
  limit = PAGE_ROWS;
  // The trials as the list last showed them. N and P keep to this, whatever is corrected or rebuilt meanwhile.
  order = [];

  load(overview) {
    this.kept = records(overview.trials);
    for (const row of this.kept) {
      row.measured = [row.suspicion, row.why];
      row.analysis = row.left_out ? `left out: ${row.left_out}` : analysisOf(row)[0];
    }
    this.dropped = records(overview.excluded).map((row) => ({ ...row, dropped: row, flags: row.reason, split: "", text: row.detail }));
    this.markedWith = null;
    this.all = [...this.kept, ...this.dropped];
    this.byTrial = new Map(this.all.map((row) => [row.trial, row]));
    this.search = new Search(this.all, overview.cells);
    drawTable(byId("stages"), [["stage", "Stage"], ["entered", "In"], ["kept", "Kept"], ["dropped", "Dropped"]], records(overview.stages));
    drawTable(byId("participants"), [["participant", "Participant"], ["trials", "Trials"], ["excluded", "Excluded"], ["flagged", "Flagged"],
      ...GAZE_COLUMNS, ["score", "Alignment score", fixed(1)]], records(overview.participants));
    byId("columns").textContent = this.search.names.join(", ");
    byId("about-score").hidden = !this.kept.some((row) => row.score !== null);
  }

  // A trial is no longer suspect once someone has checked it, or has mended it and left no flag.
  mark(corrections) {
    if (this.markedWith === corrections) return;
    this.markedWith = corrections;
    for (const row of this.all) {
      const own = corrections.of(row);
      const states = {
        checked: own("checked"),
        excluded: row.dropped || own("reason") !== null,
        unaligned: row.dropped && row.clip,
        corrected: isMended(own) || isShifted(own("participant_shift")),
      };
      row.state = Object.keys(states).filter((name) => states[name]).join(", ");
      row.isSettled = Boolean(states.checked || states.excluded || (isMended(own) && !row.flags));
      [row.suspicion, row.why] = row.isSettled ? [null, ""] : row.measured;
    }
  }

  // Excluded trials come up only in a search.
  arrange({ q, sort, down }, corrections) {
    this.mark(corrections);
    const wanted = this.search.filter(q);
    const compare = ({ [sort]: a = null }, { [sort]: b = null }) =>
      a === null || b === null ? (a === null) - (b === null) : (down ? -1 : 1) * (typeof a === "number" ? a - b : collator.compare(a, b));
    this.rows = (wanted ? this.all.filter(wanted) : [...this.kept]).sort(sort ? compare : (a, b) => a.isSettled - b.isSettled);
    this.order = this.rows.map((row) => row.trial);
    this.arrangedFor = address({ trial: "", q, sort, down });
  }

  draw(state) {
    const link = (trial) => make("a", { href: address({ ...state, trial, at: "" }), "data-trial": trial }, trial);
    const columns = [["trial", "Trial", link], ["state", "State"], ["suspicion", "Suspicion", fixed(1)], ["why", "Why"], ["flags", "Flags"],
      ["analysis", "Analysis"], ["condition", "Condition"], ["longest_word_s", "Longest word (s)", fixed(2)], ["score", "Score", fixed(1)],
      ...GAZE_COLUMNS, ["split", "Split"], ["text", "Words"]];
    const heading = (key, text) => make("th", key === state.sort ? { "aria-sort": state.down ? "descending" : "ascending" } : {},
      make("button", { onclick: () => {
        go({ ...state, sort: key, down: key === state.sort ? !state.down : key === "suspicion", at: "" }, true);
        byId("trials").querySelector("th[aria-sort] button").focus();
      } }, text));
    const focused = document.activeElement.dataset.trial;
    this.limit = Math.max(this.limit, this.order.indexOf(state.at) + 20);
    drawTable(byId("trials"), columns, this.rows.slice(0, this.limit), heading, this.all);
    if (this.rows.length > this.limit) {
      byId("trials").append(make("button", { onclick: () => { this.limit += 5 * PAGE_ROWS; this.draw(state); } }, "Show more"));
    }
    this.link(focused)?.focus({ preventScroll: true });
    const order = columns.find(([key]) => key === state.sort);
    byId("list-heading").textContent = order ? `Trials by ${order[1].toLowerCase()}, ${state.down ? "descending" : "ascending"}` : "Trials, the most suspect first";
    this.drawSearch(state);
    this.drawSummary();
  }

  drawSearch(state) {
    const counts = new Map();
    for (const row of this.all.filter((row) => row.flags || row.state || row.left_out)) {
      const own = { flag: row.dropped ? [] : row.flags.split(" "), state: row.state.split(", "), analysis: row.left_out ? ["left_out"] : [] };
      for (const [column, names] of Object.entries(own)) {
        for (const name of names.filter(Boolean)) counts.set(`${column}=${name}`, (counts.get(`${column}=${name}`) ?? 0) + 1);
      }
    }
    byId("flag-buttons").replaceChildren(...[...counts].map(([q, count]) => {
      const [, name] = q.split("=");
      return make("button", { title: overview.meanings[name] ?? "", onclick: () => go({ ...state, q: state.q === q ? "" : q, at: "" }, true) }, `${name} (${count})`);
    }));
    const found = this.rows.filter((row) => !row.dropped).length;
    byId("count").textContent = `${found} of ${this.kept.length} trials` + (this.rows.length > found ? `, and ${this.rows.length - found} excluded` : "");
    if (byId("search").value !== state.q) byId("search").value = state.q;
  }

  // In the terms of study.html, and from the same tables.
  drawSummary() {
    const count = (rows, key) => rows.filter((row) => row[key]).length;
    const [usable, leftOut, unaligned] = [this.kept.length, count(this.kept, "left_out"), count(this.dropped, "clip")];
    const analysis = overview.analysed ? ` The analysis uses ${usable - leftOut} and leaves out ${leftOut}.` : "";
    byId("summary-line").textContent = `${plural(this.all.length, "trial")}: ${this.dropped.length} excluded, and ${usable} usable, ` +
      `${count(this.kept, "flags")} of them flagged.${analysis} Stages and participants…`;
    byId("no-analysis").hidden = overview.analysed || !overview.timed;
    byId("unaligned").hidden = !unaligned;
    byId("unaligned").firstElementChild.textContent = `${plural(unaligned, "trial")} could not be aligned.`;
  }

  link(trial) {
    return [...byId("trials").querySelectorAll("a")].find((node) => node.dataset.trial === trial);
  }

  focusRow(trial) {
    this.link(trial)?.focus({ preventScroll: true });
    this.link(trial)?.scrollIntoView({ block: "center" });
  }
}
