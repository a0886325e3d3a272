// The address after # names the trial on show, so a trial can be linked to.
const overview = gazecap.data.get("overview");
const list = buildOverview(overview);
let view = null;

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

function currentName() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1);
  }
}

async function route() {
  view?.clock.stop();
  view = null;
  const name = currentName();
  const row = overview.trials.find(([trial]) => trial === name);
  const dropped = overview.excluded.find(([trial]) => trial === name);
  showProblem(!name || row ? "" : dropped ? `${name} is excluded: ${dropped[2]} (${dropped[3]})` : `There is no trial ${name}.`);
  const image = row && (await load(`image${row.at(-1)}`, `images/${row.at(-1)}.js`).catch((error) => showProblem(error.message)));
  if (name !== currentName()) return;
  byId("overview").hidden = Boolean(image);
  byId("trial").hidden = !image;
  if (image) {
    view = new TrialView(row, image);
    byId("trial-name").focus();
  }
}

// In the order of the list, as it is sorted and searched.
function stepTrial(step) {
  const next = list.rows[list.rows.findIndex(([trial]) => trial === currentName()) + step];
  if (next) location.hash = encodeURIComponent(next[0]);
}

const KEYS = {
  " ": () => view.clock.toggle(),
  arrowright: () => view.stepWord(1),
  arrowleft: () => view.stepWord(-1),
  n: () => stepTrial(1),
  p: () => stepTrial(-1),
  escape: () => (location.hash = ""),
};

document.onkeydown = (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (!view || !action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
byId("play").onclick = () => view.clock.toggle();
byId("previous").onclick = () => stepTrial(-1);
byId("next").onclick = () => stepTrial(1);
byId("label").textContent = overview.label;
byId("label").classList.toggle("generated", overview.generated);
window.onhashchange = route;
route();
