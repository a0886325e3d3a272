// Data arrives through script tags, since a page opened from disk may not fetch.
const gazecap = { data: new Map(), receive: (name, value) => gazecap.data.set(name, value) };
const byId = (id) => document.getElementById(id);
const SVG_TAGS = new Set(["svg", "image", "polyline", "polygon", "circle", "rect", "line", "text", "title"]);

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

function load(name, source) {
  return new Promise((resolve, reject) => {
    if (gazecap.data.has(name)) return resolve(gazecap.data.get(name));
    const onerror = () => reject(new Error(`${source} is missing. Run "gazecap audit" again.`));
    document.head.append(make("script", { src: source, onload: () => resolve(gazecap.data.get(name)), onerror }));
  });
}

const fixed = (digits) => (value) => (value === null ? "" : value.toFixed(digits));
const percent = (value) => (value === null ? "" : `${(100 * value).toFixed(1)}%`);
