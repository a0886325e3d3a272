// The overview: stages, participants, and the list of trials. The list's search and order live in the address.
const PAGE_ROWS = 200;
const collator = new Intl.Collator(undefined, { numeric: true });
const GAZE_COLUMNS = [["track_loss", "Track loss", percent], ["off_image", "Off image", percent]];

// A column is [key, heading, format]. Columns without a single value are left out.
function drawTable(container, columns, rows, heading = (key, text) => make("th", {}, text), all = rows) {
  const isEmpty = (value) => value === null || value === undefined || value === "";
  const shown = columns.filter(([key]) => !all.length || all.some((row) => !isEmpty(row[key])));
  const cell = (row, [key, text, format = String]) => make("td", { "data-heading": text }, isEmpty(row[key]) ? "" : format(row[key]));
  container.replaceChildren(make("div", { class: "scroll" }, make("table", {},
    make("thead", {}, make("tr", {}, ...shown.map(([key, text]) => heading(key, text)))),
    make("tbody", {}, ...rows.map((row) => make("tr", {}, ...shown.map((column) => cell(row, column))))))));
}

// A term matches a whole id or word, or with a final * the start of one. `106_` finds that participant's trials too.
function matches(row, term) {
  const ids = [row.trial, row.participant, row.image].map((id) => id.toLowerCase());
  const words = [...ids, ...`${row.state} ${row.flags} ${row.split} ${row.text}`.toLowerCase().split(/[\s,:]+/)];
  return /[*_]$/.test(term) ? words.some((word) => word.startsWith(term.replace(/\*$/, ""))) : words.includes(term);
}

class TrialList {
  constructor(overview) {
    this.limit = PAGE_ROWS;
    const dropped = records(overview.excluded).map((row) => ({ ...row, dropped: row, flags: row.reason, split: "", text: row.detail }));
    this.all = [...records(overview.trials), ...dropped];
    this.participants = new Set(this.all.map((row) => row.participant.toLowerCase()));
    this.mark(overview.marks);
    drawTable(byId("stages"), [["stage", "Stage"], ["entered", "In"], ["kept", "Kept"], ["dropped", "Dropped"]], records(overview.stages));
    drawTable(byId("participants"), [["participant", "Participant"], ["trials", "Trials"], ["excluded", "Excluded"], ["flagged", "Flagged"],
      ...GAZE_COLUMNS, ["score", "Alignment score", fixed(1)]], records(overview.participants));
  }

  // Returns whether they are new.
  mark(marks) {
    if (this.marked === (this.marked = JSON.stringify(marks))) return false;
    const sets = Object.entries(marks).map(([name, trials]) => [name, new Set(trials)]);
    for (const row of this.all) {
      const own = sets.filter(([, trials]) => trials.has(row.trial)).map(([name]) => name);
      row.state = [...new Set([...own, ...(row.dropped ? ["excluded"] : [])])].join(", ");
    }
    return true;
  }

  // Excluded trials come up only in a search.
  arrange({ q, sort, down }) {
    const terms = q.normalize().toLowerCase().split(/\s+/).filter(Boolean);
    // A participant's id may also be a word that someone said, such as a number.
    const fits = (row, term) => (this.participants.has(term) ? row.participant.toLowerCase() === term : matches(row, term));
    this.rows = this.all.filter((row) => (terms.length ? terms.every((term) => fits(row, term)) : !row.dropped));
    const compare = ({ [sort]: a = null }, { [sort]: b = null }) =>
      a === null || b === null ? (a === null) - (b === null) : (down ? -1 : 1) * (typeof a === "number" ? a - b : collator.compare(a, b));
    if (sort) this.rows.sort(compare);
  }

  draw(state) {
    const link = (trial) => make("a", { href: address({ ...state, trial, at: "" }), "data-trial": trial }, trial);
    const columns = [["trial", "Trial", link], ["state", "State"], ["suspicion", "Suspicion", fixed(1)], ["why", "Why"], ["flags", "Flags"],
      ["longest_word_s", "Longest word (s)", fixed(2)], ["score", "Score", fixed(1)], ...GAZE_COLUMNS, ["split", "Split"], ["text", "Words"]];
    const heading = (key, text) => make("th", key === state.sort ? { "aria-sort": state.down ? "descending" : "ascending" } : {},
      make("button", { onclick: () => {
        go({ ...state, sort: key, down: key === state.sort ? !state.down : key === "suspicion", at: "" }, true);
        byId("trials").querySelector("th[aria-sort] button").focus();
      } }, text));
    this.limit = Math.max(this.limit, this.rows.findIndex((row) => row.trial === state.at) + 20);
    drawTable(byId("trials"), columns, this.rows.slice(0, this.limit), heading, this.all);
    if (this.rows.length > this.limit) {
      byId("trials").append(make("button", { onclick: () => { this.limit += 5 * PAGE_ROWS; this.draw(state); } }, "Show more"));
    }
    const order = columns.find(([key]) => key === state.sort);
    byId("list-heading").textContent = order ? `Trials by ${order[1].toLowerCase()}, ${state.down ? "descending" : "ascending"}` : "Trials, the most suspect first";
    this.drawCounts(state);
  }

  drawCounts(state) {
    const kept = this.all.filter((row) => !row.dropped);
    const counts = new Map();
    for (const name of this.all.flatMap((row) => `${row.dropped ? "" : row.flags} ${row.state}`.split(/[ ,]+/)).filter(Boolean)) {
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    byId("flag-buttons").replaceChildren(...[...counts].map(([name, count]) =>
      make("button", { title: overview.meanings[name] ?? "", onclick: () => go({ ...state, q: state.q === name ? "" : name, at: "" }, true) }, `${name} (${count})`)));
    const found = this.rows.filter((row) => !row.dropped).length;
    byId("count").textContent = `${found} of ${kept.length} trials` + (this.rows.length > found ? `, and ${this.rows.length - found} excluded` : "");
    byId("summary-line").textContent = `${plural(kept.length, "trial")} kept, ${kept.filter((row) => row.flags).length} of them flagged; ` +
      `${this.all.length - kept.length} excluded. Stages and participants…`;
    if (byId("search").value !== state.q) byId("search").value = state.q;
  }

  focusRow(trial) {
    const link = [...byId("trials").querySelectorAll("a")].find((node) => node.dataset.trial === trial);
    link?.focus({ preventScroll: true });
    link?.scrollIntoView({ block: "center" });
  }
}
