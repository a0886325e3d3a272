// A word is [text, start, end], and a trial has a list of them.
const [START, END] = [1, 2];
const SAME_TIME_S = 0.0006;
const TOUCH_S = 0.002;
const NEW_WORD_S = 0.3;
const LEAST_GAP_S = 0.05;
// As SPOKEN_WORD in pipeline/corpus/tokens.py.
const LETTERS = String.raw`[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*`;
const SPOKEN_WORD = new RegExp(String.raw`${LETTERS}(?:(?:['\-]|(?<=\d)[.,](?=\d))${LETTERS})*`, "gu");
const toMs = (time) => +time.toFixed(3);
const replaced = (values, at, count, ...others) => [...values.slice(0, at), ...others, ...values.slice(at + count)];
const wordsIn = (text) => text.toLowerCase().replace(/[’‘´`ʼ]/g, "'").normalize().match(SPOKEN_WORD) ?? [];

// The place in `words` of what was `word` before they changed, or -1. A word is known by its time, never by its place.
function locate(words, word) {
  const shares = (edge) => words.findIndex((own) => Math.abs(own[edge] - word[edge]) < SAME_TIME_S);
  const overlaps = words.map(([, start, end]) => Math.min(end, word[END]) - Math.max(start, word[START]));
  const most = overlaps.indexOf(Math.max(...overlaps, 2 * SAME_TIME_S));
  return [words.indexOf(word), shares(START), shares(END), most].find((place) => place >= 0) ?? -1;
}

// What was typed, in small letters and without the punctuation around it. Whatever would be lost is refused.
function typedWords(text) {
  if (!text.trim()) throw new Error("a word cannot be empty. To take it away, press Remove");
  return oneLine(text).split(" ").flatMap((typed) => {
    if (typed.toLowerCase() === "<unk>") return "<unk>";
    if (/[[\]<>{}()*]/.test(typed)) throw new Error(`“${typed}” is a transcriber's mark, which is read as a pause. For an unknown word, type <unk>`);
    if (!wordsIn(typed).length) throw new Error(`“${typed}” has no letter or digit, so it would be read as a pause. For an unknown word, type <unk>`);
    return wordsIn(typed);
  });
}

function sharing(texts, start, end) {
  const edge = (n) => (n === 0 ? start : n === texts.length ? end : toMs(start + (n * (end - start)) / texts.length));
  return texts.map((text, n) => [text, edge(n), edge(n + 1)]);
}

function checkedWords(words, audioEnd) {
  if (!words.length) throw new Error("a trial keeps at least one word; exclude it instead");
  for (const [text, start, end] of words) {
    if (!(start >= 0 && start < end)) throw new Error(`“${text}” would run from ${start} to ${end} s; a word starts before it ends`);
    if (end > audioEnd + 1e-3) throw new Error(`“${text}” would end at ${end} s, but the audio ends at ${toMs(audioEnd)} s`);
  }
  return words;
}

// Each takes the words and the place of the one to change, and returns new words.
const wordEdits = {
  // Several words share its time.
  rename: (words, at, text) => replaced(words, at, 1, ...sharing(typedWords(text), words[at][START], words[at][END])),

  remove: (words, at) => replaced(words, at, 1),

  // A neighbour that it now overlaps gives way. With `together`, one that touched it follows.
  move(words, at, edge, time, together) {
    const [side, facing] = edge === END ? [1, START] : [-1, END];
    const moved = words.map((word) => [...word]);
    const neighbour = moved[at + side];
    const gap = (own) => side * (neighbour[facing] - own);
    if (neighbour && (gap(time) < 0 || (together && gap(words[at][edge]) < TOUCH_S))) neighbour[facing] = time;
    moved[at][edge] = time;
    return moved;
  },

  // Into the pause on that side, or else into a third of the chosen word. `first` and `last` bound the audio.
  add(words, at, text, side, [first, last]) {
    const [own, start, end] = words[at];
    const far = side > 0 ? Math.min(words[at + 1]?.[START] ?? last, toMs(end + NEW_WORD_S)) : Math.max(words[at - 1]?.[END] ?? first, toMs(start - NEW_WORD_S));
    const near = side > 0 ? end : start;
    const hasRoom = side * (far - near) >= LEAST_GAP_S;
    const [inner, outer] = hasRoom ? [near, far] : [toMs(near - (side * (end - start)) / 3), near];
    const added = sharing(typedWords(text), Math.min(inner, outer), Math.max(inner, outer));
    return replaced(words, at, 1, ...(side > 0 ? [[own, start, inner], ...added] : [...added, [own, inner, end]]));
  },

  // At a hyphen, or else in the middle of its letters.
  split(words, at) {
    const [text] = words[at];
    const letters = text === "<unk>" ? [text] : text.match(/\P{M}\p{M}*/gu);
    const half = Math.ceil(letters.length / 2);
    const parts = text.match(/^(.+?)-(.+)$/)?.slice(1) ?? [letters.slice(0, half).join(""), letters.slice(half).join("") || text];
    return wordEdits.rename(words, at, parts.join(" "));
  },

  // `next` is the word that followed when the user asked.
  join(words, at, next) {
    if (!next) throw new Error("no word follows it");
    if (words[at + 1]?.[0] !== next[0]) throw new Error(CHANGED);
    const text = [words[at][0], next[0]].filter((own) => own !== "<unk>").join("") || "<unk>";
    return replaced(words, at, 2, [text, words[at][START], words[at + 1][END]]);
  },
};
