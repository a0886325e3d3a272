// The picture, with its areas of interest and the scanpath.
function outline({ shape, points, left, top, right, bottom }, attributes, ...children) {
  if (shape === "ellipse") {
    return make("ellipse", { ...attributes, cx: (left + right) / 2, cy: (top + bottom) / 2, rx: (right - left) / 2, ry: (bottom - top) / 2 }, ...children);
  }
  if (shape !== "polygon") return make("rect", { ...attributes, x: left, y: top, width: right - left, height: bottom - top }, ...children);
  return make("path", { ...attributes, d: `M ${points.map((value) => value ?? "|").join(" ").replaceAll("| |", "Z M")} Z` }, ...children);
}

// `ofWord(position, node)` ties a node to the word whose fixation it shows.
function drawScene(image, trial, looks, ofWord) {
  const [width, height] = image.size;
  const unit = width / 36;
  const areas = new Map(records({ columns: image.areas.columns, rows: trial.areas.map((row) => image.areas.rows[row]) }).map((area) => [area.object, area]));
  const nodes = [];
  const path = [];
  for (const area of areas.values()) {
    const name = area.label + (area.role ? ` (${area.role})` : "");
    nodes.push(outline(area, { class: "area" }, make("title", {}, name)));
    if (areas.size <= 12) nodes.push(make("text", { class: "name", x: area.left + 3, y: area.top + 3, "font-size": unit }, name));
  }
  for (const [number, look] of looks.entries()) {
    let { x, y } = look;
    if (x !== null) {
      nodes.push(ofWord(look.position, make("circle", { class: "look", cx: x, cy: y, r: unit * (0.4 + 0.8 * Math.sqrt(look.end - look.start)) })));
    } else {
      // Only the boxes are known, so the path runs through the middle of their overlap.
      const held = look.objects.map((id) => areas.get(id));
      if (!held.length) continue;
      nodes.push(...held.map((area) => ofWord(look.position, outline(area, { class: "look" }, make("title", {}, area.label)))));
      const middle = (low, high) => (Math.max(...held.map((area) => area[low])) + Math.min(...held.map((area) => area[high]))) / 2;
      [x, y] = [middle("left", "right"), middle("top", "bottom")];
    }
    if (!path.includes(`${x},${y}`)) nodes.push(make("text", { x, y, "font-size": unit }, number + 1));
    path.push(`${x},${y}`);
  }
  byId("scene").setAttribute("viewBox", `0 0 ${width} ${height}`);
  byId("scene").replaceChildren(make("image", { href: trial.picture, width, height, preserveAspectRatio: "none" }),
    make("polyline", { class: "path", points: path.join(" ") }), ...nodes, make("circle", { id: "eye", r: 1.6 * unit, visibility: "hidden" }));
}

function moveEye(look) {
  const eye = look ? { cx: look.x, cy: look.y, visibility: "visible" } : { visibility: "hidden" };
  for (const [name, value] of Object.entries(eye)) byId("eye").setAttribute(name, value);
}
