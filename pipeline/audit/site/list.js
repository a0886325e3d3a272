// The overview: stages, exclusions, participants, and the list of trials.
const PAGE_ROWS = 200;
const collator = new Intl.Collator(undefined, { numeric: true });

class SortableTable {
  // A column is [heading, format]. Columns without a single value are left out.
  constructor(container, columns, rows) {
    Object.assign(this, { container, rows, all: rows, limit: PAGE_ROWS, sorted: null, direction: 1 });
    this.columns = columns
      .map(([heading, format = String], index) => ({ heading, format, index }))
      .filter(({ index }) => !rows.length || rows.some((row) => row[index] !== null));
    this.draw();
  }

  filter(keep) {
    this.rows = this.all.filter(keep);
    this.limit = PAGE_ROWS;
    this.draw();
  }

  sortBy(index) {
    this.direction = this.sorted === index ? -this.direction : 1;
    this.sorted = index;
    this.draw();
    this.container.querySelector("th[aria-sort] button").focus();
  }

  compare = (first, second) => {
    const [a, b] = [first[this.sorted], second[this.sorted]];
    if (a === null || b === null) return (a === null) - (b === null);
    return this.direction * (typeof a === "number" ? a - b : collator.compare(a, b));
  };

  draw() {
    if (this.sorted !== null) this.rows = [...this.rows].sort(this.compare);
    const order = { "aria-sort": this.direction > 0 ? "ascending" : "descending" };
    const heading = ({ heading, index }) =>
      make("th", index === this.sorted ? order : {}, make("button", { onclick: () => this.sortBy(index) }, heading));
    const line = (row) => make("tr", {}, ...this.columns.map(({ format, index }) => make("td", {}, format(row[index]))));
    const table = make("table", {},
      make("thead", {}, make("tr", {}, ...this.columns.map(heading))),
      make("tbody", {}, ...this.rows.slice(0, this.limit).map(line)));
    const more = make("button", { onclick: () => { this.limit += 5 * PAGE_ROWS; this.draw(); } }, "Show more");
    this.container.replaceChildren(make("div", { class: "scroll" }, table), this.rows.length > this.limit ? more : "");
  }
}

function buildOverview(overview) {
  const link = (trial) => make("a", { href: `#${encodeURIComponent(trial)}` }, trial);
  const gazeColumns = [["Track loss", percent], ["Off image", percent]];
  new SortableTable(byId("stages"), [["Stage"], ["In"], ["Kept"], ["Dropped"]], overview.stages);
  byId("excluded-summary").textContent = `${overview.excluded.length} excluded trials`;
  new SortableTable(byId("excluded"), [["Trial"], ["Stage"], ["Reason"], ["Detail"]], overview.excluded);
  new SortableTable(byId("participants"),
    [["Participant"], ["Trials"], ["Excluded"], ["Flagged"], ...gazeColumns, ["Alignment score", fixed(1)]],
    overview.participants);
  const list = new SortableTable(byId("trials"),
    [["Trial", link], ["Flags"], ["Longest word (s)", fixed(2)], ["Score", fixed(1)], ...gazeColumns, ["Split"], ["Words"]],
    overview.trials);

  function search(text = byId("search").value) {
    byId("search").value = text;
    const terms = text.normalize().toLowerCase().split(/\s+/);
    list.filter(([trial, flags, , , , , split, words]) =>
      terms.every((term) => `${trial} ${flags} ${split} ${words}`.toLowerCase().includes(term)));
    byId("count").textContent = `${list.rows.length} of ${list.all.length} trials`;
  }

  const counts = new Map();
  for (const flag of overview.trials.flatMap((row) => row[1].split(" ")).filter(Boolean)) {
    counts.set(flag, (counts.get(flag) ?? 0) + 1);
  }
  for (const [flag, count] of counts) {
    byId("flag-buttons").append(make("button", { onclick: () => search(flag) }, `${flag} (${count})`), " ");
  }
  byId("search").oninput = () => search();
  search();
  return list;
}
