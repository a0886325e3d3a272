// Finds trials by any column. A term is a value or a word, or column=value. Quotes keep its spaces.
const columnKey = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const folded = (text) => text.normalize().toLowerCase().trim();
const pieces = (value) => value.split(/[\s,;:/\\]+/);
const analysisOf = ({ left_out: reason = null }) => (reason === null ? [] : reason ? ["left_out", reason] : ["used"]);
const OWN_COLUMNS = {
  trial: (row) => [row.trial],
  participant: (row) => [row.participant],
  image: (row) => [row.image],
  split: (row) => [row.split],
  flag: (row) => row.flags.split(" "),
  state: (row) => row.state.split(", "),
  analysis: analysisOf,
  condition: (row) => [row.condition ?? ""],
  transcript: (row) => [row.text, ...pieces(row.text)],
};

class Search {
  constructor(rows, cells) {
    const place = new Map(cells.trials.map((trial, n) => [trial, n]));
    const fromSheet = cells.columns.map(([name, values]) => [name, (row) => [values[place.get(row.trial)] ?? ""]]);
    this.columns = [...Object.entries(OWN_COLUMNS), ...fromSheet];
    this.participants = new Set(rows.map((row) => folded(row.participant)));
    this.words = new Map();
  }

  get names() {
    return [...new Set(this.columns.map(([name]) => name))];
  }

  // All that a bare term can match. Only the state changes without a rebuild.
  wordsOf(row) {
    if (!this.words.has(row)) {
      const values = this.columns.flatMap(([name, read]) => (read === OWN_COLUMNS.state ? [] : read(row))).map(folded);
      this.words.set(row, [...new Set([...values, ...pieces(values.join(" "))])]);
    }
    return [...OWN_COLUMNS.state(row), ...this.words.get(row)];
  }

  // A final * stands for any ending, and `106_` finds that participant's trials too.
  test(term) {
    const [, name = "", value] = term.match(/^([^=:]+)[=:](.*)$/) ?? [];
    const columns = this.columns.filter(([own]) => name && columnKey(own) === columnKey(name));
    const wanted = columns.length ? value : term;
    const fits = /[*_]$/.test(wanted) ? (text) => text.startsWith(wanted.replace(/\*$/, "")) : (text) => text === wanted;
    if (columns.length) return (row) => columns.some(([, read]) => read(row).map(folded).some(fits));
    // A participant's id may also be a word that someone said, such as a number.
    if (this.participants.has(term)) return (row) => folded(row.participant) === term;
    return (row) => this.wordsOf(row).some(fits);
  }

  // Null if there is nothing to search for.
  filter(query) {
    const terms = folded(query).replace(/\s*=\s*/g, "=").match(/(?:[^\s"]|"[^"]*"?)+/g);
    const tests = terms?.map((term) => this.test(term.replaceAll('"', "")));
    return tests ? (row) => tests.every((test) => test(row)) : null;
  }
}
