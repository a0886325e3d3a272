// The address after # holds the trial on show and the list's state: #p01_scene02?q=boom&sort=score&down=1
let overview = gazecap.data.get("overview");
let list = new TrialList(overview);
let view = null;
let lastSeen = "";
let visits = 0;
const editor = gazecap.editable ? new Editor(overview.marks) : null;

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

function redrawList() {
  const state = readAddress();
  const focused = document.activeElement.dataset.trial;
  list.arrange(state);
  list.draw({ ...state, trial: "" });
  if (focused) list.focusRow(focused);
}

function showList(state) {
  const wasAway = byId("overview").hidden;
  const at = (wasAway && lastSeen) || state.at;
  byId("overview").hidden = false;
  if (at !== state.at && !state.trial) history.replaceState(null, "", address({ ...state, at }));
  list.draw({ ...state, trial: "", at });
  if (wasAway) list.focusRow(at);
}

function showHeading(row, state) {
  const place = list.rows.indexOf(row);
  byId("overview").hidden = true;
  byId("trial-name").textContent = lastSeen = row.trial;
  byId("place").textContent = place < 0 ? "not in the list" : `${place + 1} of ${list.rows.length}`;
  byId("previous").disabled = place <= 0;
  byId("next").disabled = place === list.rows.length - 1;
  byId("back").href = address({ ...state, trial: "", at: row.trial });
  byId("edit").hidden = !editor;
}

// A sound may be gone because a rebuild has excluded its trial. Only a fresh copy of the image's file can tell.
async function loadTrial(row) {
  const both = () => Promise.allSettled([row.file, row.clip].map((name) => name && load(name)));
  let [image, clip] = await both();
  if (clip.reason) {
    gazecap.data.delete(row.file);
    [image, clip] = await both();
  }
  return { image: image.value, clip: clip.value, fault: image.reason ?? (image.value.trials[row.trial] && clip.reason) };
}

// All that a key can act on changes at once. Only the picture and the sound come later.
async function route(isReload = false) {
  const [state, visit] = [readAddress(), ++visits];
  const row = list.all.find(({ trial }) => trial === state.trial);
  const close = () => (view?.close(), (view = null));
  editor?.open(row?.trial ?? null);
  if (!isReload) close();
  const note = row?.dropped ? `${row.trial} is excluded: ${row.dropped.reason} (${row.dropped.detail})` : state.trial && !row ? `There is no trial ${state.trial}.` : "";
  byId("note").textContent = note;
  list.arrange(state);
  byId("trial").hidden = !row;
  if (!row) return showList(state);
  showHeading(row, state);
  if (!isReload) byId("trial-name").focus();
  const { image, clip, fault } = row.dropped ? {} : await loadTrial(row);
  if (visit !== visits) return;
  if (fault) showProblem(fault.message);
  gazecap.data.delete(row.clip);
  const chosen = view?.chosen ?? -1;
  close();
  const isBuilt = Boolean(image?.trials[row.trial]);
  for (const id of ["kept", "play", "words", "legend"]) byId(id).hidden = !isBuilt;
  byId("mend").hidden = Boolean(editor) || !isBuilt;
  if (isBuilt) showTrial(row, image, clip, chosen);
  else if (editor) Object.assign(editor, { view: null }).refresh();
  if (image && !isBuilt) byId("note").textContent = `${row.trial} has been excluded since this page was opened.`;
}

function showTrial(row, image, clip, chosen) {
  view = new TrialView(row, image, clip, chosen);
  if (editor) return editor.attach(view);
  view.onChoose = () => {
    const text = view.words[Math.max(view.chosen, 0)]?.text;
    const [ipa, phones] = view.lexicon.get(text)?.[0] ?? [];
    drawAdvice({ ...row, stem: view.trial.stem }, phones && { text, ipa, phones });
  };
  view.onChoose();
}

// After a rebuild. The trials keep their places in the list, or N would skip some and repeat others.
async function reloadData() {
  const places = new Map(list.all.map((row, place) => [row.trial, place]));
  for (const name of gazecap.data.keys()) if (name !== "captions") gazecap.data.delete(name);
  overview = await load("overview");
  list = new TrialList(overview);
  list.all.sort((a, b) => (places.get(a.trial) ?? 0) - (places.get(b.trial) ?? 0));
  await route(true);
  editor.ask("state");
}

// In the order of the list, as it is sorted and searched. A trial that has left the list goes on from where it was.
function stepTrial(step) {
  const state = readAddress();
  const place = list.rows.findIndex(({ trial }) => trial === state.trial);
  const nearest = () => {
    const order = new Map(list.all.map((row, n) => [row.trial, n]));
    return list.rows.filter((row) => step * (order.get(row.trial) - order.get(state.trial)) > 0).at(step > 0 ? 0 : -1);
  };
  const next = place >= 0 ? list.rows[place + step] : nearest();
  if (next) go({ ...state, trial: next.trial }, true);
}

const KEYS = {
  " ": () => view?.sound.toggle(),
  arrowright: () => view?.stepWord(1),
  arrowleft: () => view?.stepWord(-1),
  n: () => stepTrial(1),
  p: () => stepTrial(-1),
  c: () => editor?.toggleChecked(),
  escape: () => go({ ...readAddress(), trial: "", at: lastSeen }),
};

// Whatever was clicked last, the keys are the page's, unless text is being typed. Enter presses a button.
const isTyping = ({ target }) => target.matches("input[type=text], input[type=search]");
document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (byId("trial").hidden || event.altKey || event.isComposing) return;
  if (isTyping(event)) return void (["escape", "enter"].includes(key) && event.target.blur());
  const action = event.ctrlKey || event.metaKey ? key === "z" && editor && (() => byId("undo").click()) : KEYS[key];
  if (!action) return;
  event.preventDefault();
  action();
};
// Firefox presses a button when Space comes up.
document.onkeyup = (event) => void (event.key === " " && !byId("trial").hidden && !isTyping(event) && event.preventDefault());
byId("search").oninput = ({ target }) => go({ ...readAddress(), trial: "", q: target.value, at: "" }, true);
byId("play").onclick = () => view?.sound.toggle();
byId("previous").onclick = () => stepTrial(-1);
byId("next").onclick = () => stepTrial(1);
byId("label").textContent = overview.label;
byId("label").classList.toggle("generated", overview.generated);
byId("status").textContent = editor ? "" : "Read-only. To correct trials here, run: gazecap audit --edit";
for (const item of document.querySelectorAll("#legend [data-timed]")) item.hidden = item.dataset.timed !== String(overview.timed);
history.scrollRestoration = "manual";
window.onhashchange = () => route();
route();
