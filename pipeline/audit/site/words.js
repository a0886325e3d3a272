// Changes to a trial's words. Each takes a list of [text, start, end] and the chosen place in it, and returns a new list.
const TOUCH_S = 0.002;
const NEW_WORD_S = 0.3;
const LEAST_GAP_S = 0.05;
const toMs = (time) => +time.toFixed(3);
const replaced = (words, at, count, ...others) => [...words.slice(0, at), ...others, ...words.slice(at + count)];

function sharing(texts, start, end) {
  const edge = (n) => (n === 0 ? start : n === texts.length ? end : toMs(start + (n * (end - start)) / texts.length));
  return texts.map((text, n) => [text, edge(n), edge(n + 1)]);
}

const wordEdits = {
  // Several words share its time, and none removes it.
  rename: (words, at, text) => replaced(words, at, 1, ...sharing(text.split(/\s+/).filter(Boolean), words[at][1], words[at][2])),

  // A neighbour that it now overlaps gives way. With `together`, one that touched it follows.
  move(words, at, start, end, together) {
    const moved = words.map((word) => [...word]);
    const [before, [text, oldStart, oldEnd], after] = [moved[at - 1], moved[at], moved[at + 1]];
    if (before && start !== oldStart && (start < before[2] || (together && oldStart - before[2] < TOUCH_S))) before[2] = start;
    if (after && end !== oldEnd && (end > after[1] || (together && after[1] - oldEnd < TOUCH_S))) after[1] = end;
    return replaced(moved, at, 1, [text, start, end]);
  },

  // Into the pause on that side, or else into a third of the chosen word. `first` and `last` bound the audio.
  add(words, at, text, side, [first, last]) {
    const [own, start, end] = words[at];
    const room = Math.min(side > 0 ? (words[at + 1]?.[1] ?? last) - end : start - (words[at - 1]?.[2] ?? first), NEW_WORD_S);
    const edge = room >= LEAST_GAP_S ? (side > 0 ? end : start) : toMs(start + ((end - start) * (side > 0 ? 2 : 1)) / 3);
    const reach = room >= LEAST_GAP_S ? Math.floor(room * 1000) / 1000 : 0;
    const pair = side > 0 ? [[own, start, edge], [text, edge, +(end + reach).toFixed(6)]] : [[text, +(start - reach).toFixed(6), edge], [own, edge, end]];
    return replaced(words, at, 1, ...pair);
  },

  // At a hyphen, or else in the middle of its letters.
  split(words, at) {
    const [text, start, end] = words[at];
    const letters = [...text];
    const half = Math.ceil(letters.length / 2);
    const parts = text.match(/^(.+?)-(.+)$/)?.slice(1) ?? [letters.slice(0, half).join(""), letters.slice(half).join("") || text];
    return replaced(words, at, 1, ...sharing(parts, start, end));
  },

  join: (words, at) => replaced(words, at, 2, [words[at][0] + words[at + 1][0], words[at][1], words[at + 1][2]]),
};
