// Data arrives through script tags, since a page opened from disk may not fetch.
const gazecap = { data: new Map(), receive: (name, value) => gazecap.data.set(name, value) };
const byId = (id) => document.getElementById(id);
const SVG_TAGS = new Set(["svg", "image", "polyline", "path", "ellipse", "circle", "rect", "text", "title"]);

// Children are appended as nodes or as text, never as markup.
function make(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

// A rebuild swaps the folder, so a file that is missing is asked for once more.
const load = (name) => loadOnce(name).catch(() => new Promise((resolve) => setTimeout(resolve, 300)).then(() => loadOnce(name)));

function loadOnce(name) {
  return new Promise((resolve, reject) => {
    if (gazecap.data.has(name)) return resolve(gazecap.data.get(name));
    const onerror = () => reject(new Error(`${name}.js is missing. Run "gazecap audit" again.`));
    const onload = ({ target }) => resolve(gazecap.data.get(name), target.remove());
    document.head.append(make("script", { src: `${name}.js`, onload, onerror }));
  });
}

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

const fixed = (digits) => (value) => value.toFixed(digits);
const percent = (value) => `${(100 * value).toFixed(1)}%`;
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
// The rows of a table that came as lists, as objects.
const records = ({ columns, rows }) => rows.map((row) => Object.fromEntries(columns.map((name, n) => [name, row[n]])));
