// The address after # holds the trial on show and the list's state: #p01_scene02?q=boom&sort=score&down=1
const list = new TrialList();
// The data of one build, which `build` names.
let [build, overview, captions, builtCorrections] = [];
let editor = null;
let view = null;
let lastSeen = "";
let loading = null; // the row whose files were asked for last, and the promise of them
let checking = Promise.resolve();

const currentCorrections = () => editor?.saves.current ?? builtCorrections;
const currentRow = () => list.byTrial.get(readAddress().trial) ?? null;
const isTextField = (node) => node.matches("input[type=text], input[type=search], textarea");
const leaveField = () => void (isTextField(document.activeElement) && document.activeElement.blur());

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

// All that a key can act on changes at once. Only the picture and the sound come later.
function route() {
  if (!overview) return;
  const [state, row] = [readAddress(), currentRow()];
  const wasAway = byId("overview").hidden;
  editor?.open(row);
  if (row?.trial !== view?.row.trial) closeView();
  if (row !== loading?.row) loading = null;
  byId("trial").hidden = !row;
  byId("overview").hidden = Boolean(row);
  if (row) lastSeen = row.trial;
  if (!row && wasAway) returnToList(state);
  else drawPlace();
  if (row) byId("trial-name").focus();
  catchUp();
}

function closeView() {
  view?.close();
  view = null;
}

// To the trial that was seen last. If that has left the suspects, it is to the next one that has not.
function returnToList(state) {
  const seen = lastSeen || state.at;
  list.mark(currentCorrections());
  const onward = list.order.includes(lastSeen) && !state.sort ? list.order.slice(list.order.indexOf(seen)) : [];
  const at = onward.find((trial) => list.byTrial.get(trial)?.isSettled === false) ?? seen;
  if (!state.trial) history.replaceState(null, "", address({ ...state, at }));
  drawPlace();
  list.focusRow(at);
}

function drawPlace() {
  const [state, row] = [readAddress(), currentRow()];
  if (!row || list.arrangedFor !== address({ ...state, trial: "", at: "" })) list.arrange(state, currentCorrections());
  if (row) {
    const place = list.order.indexOf(row.trial);
    byId("trial-name").textContent = row.trial;
    byId("place").textContent = place < 0 ? "not in the list" : `${place + 1} of ${list.order.length}`;
    byId("previous").disabled = place <= 0;
    byId("next").disabled = place === list.order.length - 1;
    byId("back").href = address({ ...state, trial: "", at: row.trial });
    for (const id of ["kept", "play", "words", "legend"]) byId(id).hidden = !row.file;
    byId("mend").hidden = Boolean(editor) || !row.file;
  } else {
    list.draw({ ...state, trial: "" });
    list.drawnWith = currentCorrections();
  }
  drawCurrent();
}

// Whatever follows the corrections, saved or on their way.
function drawCurrent() {
  const [{ trial }, row, corrections] = [readAddress(), currentRow(), currentCorrections()];
  editor?.report();
  if (editor && row?.trial !== editor.subject?.trial) return; // the address has just changed, and `route` comes next
  byId("note").textContent = row?.dropped ? exclusionNote(row, corrections) : trial && !row ? `There is no trial ${trial}.` : "";
  if (!row) return void (list.drawnWith !== corrections && drawPlace());
  view?.draw(corrections);
  drawCorrections(row, view?.words ?? [], corrections);
  editor?.fill();
}

// Takes up a newer build, if there is one, and the files of the trial on show. Only build.js is asked for each time.
async function catchUp() {
  checking = checking.then(loadBuild).catch((error) => overview || showProblem("data", error.message));
  await checking;
  const row = overview && currentRow();
  if (row && row !== loading?.row) loading = { row, done: loadTrial(row) };
  await loading?.done;
}

async function loadBuild() {
  const { code, data } = await load("build", Date.now());
  // A cache may also have given the page itself, as an older gazecap wrote it.
  if (code !== document.body.dataset.code && performance.getEntriesByType("navigation")[0]?.type !== "reload") return location.reload();
  if (data === build) return;
  const isFirst = !overview;
  [overview, captions] = await Promise.all([load("overview", data), load("captions", data)]);
  [build, builtCorrections] = [data, new Corrections().updated(overview.corrections)];
  list.load(overview);
  byId("label").textContent = overview.label;
  byId("label").classList.toggle("generated", overview.generated);
  for (const item of document.querySelectorAll("#legend [data-timed]")) item.hidden = item.dataset.timed !== String(overview.timed);
  if (gazecap.editable) editor ??= new Editor(builtCorrections);
  if (isFirst) route();
  else whenStill(drawPlace);
  editor?.askState();
}

async function loadTrial(row) {
  const [image, clip] = await Promise.allSettled([row.file, row.clip].map((name) => name && load(name, build)));
  whenStill(() => {
    if (loading?.row !== row) return;
    showProblem("data", (image.reason ?? clip.reason)?.message);
    if (image.value?.trials[row.trial]) {
      view ??= new TrialView(editor ? { onChoose: () => editor.fill(), onDrag: (...move) => editor.drag(...move) } : { onChoose: () => drawAdvice(view) });
      view.load(row, image.value, clip.value);
    } else {
      closeView();
    }
    drawCurrent();
  });
}

function stepTrial(step) {
  const state = readAddress();
  const next = list.order[list.order.indexOf(state.trial) + step];
  if (next) go({ ...state, trial: next }, true);
}

const KEYS = {
  " ": () => view?.play(),
  arrowright: () => view?.stepWord(1),
  arrowleft: () => view?.stepWord(-1),
  n: () => stepTrial(1),
  p: () => stepTrial(-1),
  c: ({ repeat }) => repeat || editor?.check(),
  escape: () => (problems.size ? closeProblems() : go({ ...readAddress(), trial: "", at: lastSeen })),
};
const CONTROL_KEYS = {
  z: ({ shiftKey }) => editor?.retrace(shiftKey ? "redo" : "undo"),
  y: () => editor?.retrace("redo"),
};

// Whatever was clicked last, the keys are the page's, unless text is being typed. Enter presses a button.
document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (byId("trial").hidden || event.altKey || event.isComposing) return;
  const inField = { enter: leaveField, escape: leaveField };
  const action = (isTextField(event.target) ? inField : event.ctrlKey || event.metaKey ? CONTROL_KEYS : KEYS)[key];
  if (!action) return;
  event.preventDefault();
  action(event);
};
// Firefox presses a button when Space comes up.
document.onkeyup = (event) => void (event.key === " " && !byId("trial").hidden && !isTextField(event.target) && event.preventDefault());
byId("search").oninput = ({ target }) => go({ ...readAddress(), trial: "", q: target.value, at: "" }, true);
byId("play").onclick = () => view?.play();
byId("previous").onclick = () => stepTrial(-1);
byId("next").onclick = () => stepTrial(1);
byId("close").onclick = closeProblems;
byId("edit").hidden = !gazecap.editable;
byId("status").textContent = gazecap.editable ? "" : "Read-only. To correct trials here, run: gazecap audit --edit";
history.scrollRestoration = "manual";
window.onhashchange = route;
// Files may have changed while the user was elsewhere.
window.onfocus = document.onvisibilitychange = () => {
  if (document.hidden) return;
  catchUp();
  editor?.askState();
};
catchUp();
