// The address after # holds the trial on show and the list's state: #p01_scene02?q=boom&sort=score&down=1
let overview = gazecap.data.get("overview");
let list = new TrialList(overview);
let view = null;
let lastSeen = "";
let visits = 0;
const editor = gazecap.editable ? new Editor() : null;

function readAddress() {
  const [name, query] = location.hash.slice(1).split("?");
  const values = new URLSearchParams(query);
  const state = { q: values.get("q") ?? "", sort: values.get("sort") ?? "", down: values.has("down"), at: values.get("at") ?? "" };
  try {
    return { ...state, trial: decodeURIComponent(name) };
  } catch {
    return { ...state, trial: name };
  }
}

function address({ trial, q, sort, down, at }) {
  const query = new URLSearchParams(Object.entries({ q, sort, down: +down, at }).filter(([, value]) => value));
  return `#${encodeURIComponent(trial)}${query.size ? `?${query}` : ""}`;
}

// With `inPlace`, the browser's Back button skips this step.
function go(state, inPlace = false) {
  history[inPlace ? "replaceState" : "pushState"](null, "", address(state));
  route();
}

async function route(chosen = -1) {
  const state = readAddress();
  const visit = ++visits;
  const row = list.all.find(({ trial }) => trial === state.trial);
  const names = row && !row.dropped ? [`images/${row.file}`, row.clip] : [];
  let problem = row?.dropped ? `${row.trial} is excluded: ${row.dropped.reason} (${row.dropped.detail})` : state.trial && !row ? `There is no trial ${state.trial}.` : "";
  const [image, clip] = names.length ? await Promise.all(names.map((name) => name && load(name).catch((error) => void (problem = error.message)))) : [];
  if (visit !== visits) return;
  gazecap.data.delete(row?.clip);
  view?.close();
  view = null;
  showProblem(problem);
  list.arrange(state);
  const wasAway = byId("overview").hidden;
  byId("overview").hidden = Boolean(row);
  byId("trial").hidden = !row;
  if (!row) {
    const at = (wasAway && lastSeen) || state.at;
    if (at !== state.at && !state.trial) history.replaceState(null, "", address({ ...state, at }));
    list.draw({ ...state, trial: "", at });
    if (wasAway) await editor?.open(null, null);
    if (wasAway) list.focusRow(at);
    return;
  }
  showTrial(row, state, image, clip, chosen);
}

function showTrial(row, state, image, clip, chosen) {
  const place = list.rows.indexOf(row);
  lastSeen = row.trial;
  byId("trial-name").textContent = row.trial;
  byId("place").textContent = place < 0 ? "not in the list" : `${place + 1} of ${list.rows.length}`;
  byId("previous").disabled = place <= 0;
  byId("next").disabled = place === list.rows.length - 1;
  byId("back").href = address({ ...state, trial: "", at: row.trial });
  for (const id of ["kept", "play", "words", "legend"]) byId(id).hidden = !image;
  byId("edit").hidden = !editor;
  byId("mend").hidden = Boolean(editor) || !image;
  if (image) {
    view = new TrialView(row, image, clip);
    view.chosen = chosen;
    const advise = () => {
      const text = view.words[Math.max(view.chosen, 0)].text;
      const phones = view.lexicon.get(text)?.[0]?.[1];
      drawAdvice({ ...row, stem: view.trial.stem, timed: view.timed.length }, overview.files, phones && { text, phones });
    };
    if (!editor) view.onChoose = advise;
    view.draw();
  }
  editor?.open(row.trial, view);
  byId("trial-name").focus();
}

// After a rebuild. The trials keep their places in the list, or N would skip some and repeat others.
async function reloadData() {
  const places = new Map(list.all.map((row, place) => [row.trial, place]));
  for (const name of gazecap.data.keys()) if (name !== "captions") gazecap.data.delete(name);
  overview = await load("overview");
  list = new TrialList(overview);
  list.all.sort((a, b) => (places.get(a.trial) ?? 0) - (places.get(b.trial) ?? 0));
  route(view?.chosen);
}

// In the order of the list, as it is sorted and searched. A trial that has left the list goes on from where it was.
function stepTrial(step) {
  const state = readAddress();
  const place = list.rows.findIndex(({ trial }) => trial === state.trial);
  const former = list.all.findIndex(({ trial }) => trial === state.trial);
  const ahead = list.rows.filter((row) => step * (list.all.indexOf(row) - former) > 0);
  const next = place >= 0 ? list.rows[place + step] : ahead.at(step > 0 ? 0 : -1);
  if (next) go({ ...state, trial: next.trial }, true);
}

const KEYS = {
  " ": () => view?.sound.toggle(),
  arrowright: () => view?.stepWord(1),
  arrowleft: () => view?.stepWord(-1),
  n: () => stepTrial(1),
  p: () => stepTrial(-1),
  c: () => editor?.fields.checked.click(),
  escape: () => byId("back").click(),
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (byId("trial").hidden || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox])")) return void (["escape", "enter"].includes(key) && event.target.blur());
  const action = event.ctrlKey || event.metaKey ? key === "z" && editor && (() => editor.undo()) : KEYS[key];
  if (!action || (key === " " && event.target.matches("summary, input, #edit button"))) return;
  event.preventDefault();
  action();
};
byId("search").oninput = ({ target }) => go({ ...readAddress(), trial: "", q: target.value, at: "" }, true);
byId("play").onclick = () => view.sound.toggle();
byId("previous").onclick = () => stepTrial(-1);
byId("next").onclick = () => stepTrial(1);
byId("label").textContent = overview.label;
byId("label").classList.toggle("generated", overview.generated);
byId("status").textContent = editor ? "" : "Read-only. To correct trials here, run: gazecap audit --edit";
history.scrollRestoration = "manual";
window.onhashchange = () => route();
route();
