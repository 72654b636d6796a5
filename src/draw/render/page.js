// Pan, zoom, search and hover. Users' text reaches the page only through `textContent`.
"use strict";

const byId = (id) => document.getElementById(id);
const { bounds, labels, variables, vertices, links } = JSON.parse(byId("data").textContent);
const [canvas, tooltip, search] = ["canvas", "tooltip", "search"].map(byId);

const LISTED_MATCHES = 10;
const MOST_LABELS = 200;
const LABEL_HEIGHT = 14;
const LABEL_LENGTH = 30;
// How far from a disc, in pixels, the pointer still means it.
const REACH = 6;

[...document.querySelectorAll(".vertices circle")].reverse().forEach((circle, rank) => {
  const [x, y, radius] = ["cx", "cy", "r"].map((name) => Number(circle.getAttribute(name)));
  const vertex = vertices[rank];
  const texts = [vertex.id, vertex.label, ...vertex.values.filter((value, at) => value && variables[at].searched)];
  const words = texts.map(folded);
  Object.assign(vertex, { rank, x, y, radius, words, fill: circle.getAttribute("fill"), links: [] });
});
// A label keeps to the side of its disc that the still image has it on.
for (const [rank, side] of labels) vertices[rank].side = side;
for (const [from, to, mutual] of links) {
  const link = { source: vertices[from], target: vertices[to], mutual };
  link.source.links.push(link);
  link.target.links.push(link);
}

// A point of the plot is at `point * scale + offset` on the screen.
const view = { scale: 1, x: 0, y: 0, fitted: 1 };
const state = { hovered: null, pinned: null, matches: [] };

const onScreen = ({ x, y, radius }) => ({
  x: x * view.scale + view.x,
  y: y * view.scale + view.y,
  radius: radius * view.scale,
});

/** Without case or accents. */
function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

function shape(tag, attributes, textContent = "") {
  const element = document.createElementNS(canvas.namespaceURI, tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  return Object.assign(element, { textContent });
}

function block(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}

// Drawing

let isDue = false;

function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function draw() {
  isDue = false;
  const chosen = state.hovered ?? state.pinned;
  const neighbors = chosen?.links.map(({ source, target }) => (source === chosen ? target : source));
  const lit = chosen ? [chosen, ...neighbors.sort((a, b) => a.rank - b.rank)] : state.matches;
  byId("plot").setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
  byId("veil").style.display = lit.length ? "" : "none";
  byId("highlight").replaceChildren(...(chosen?.links ?? []).map(line), ...lit.map(disc).reverse());
  byId("labels").replaceChildren(...labelsFor(lit.length ? lit : vertices));
  describe(chosen);
}

function disc(vertex) {
  const { x, y, radius } = onScreen(vertex);
  return shape("circle", { cx: x, cy: y, r: Math.max(radius, 3), fill: vertex.fill });
}

function line({ source, target, mutual }) {
  const [from, to] = [source, target].map(onScreen);
  const share = 1 - to.radius / (Math.hypot(to.x - from.x, to.y - from.y) || Infinity);
  const ends = { x1: from.x, y1: from.y, x2: from.x + (to.x - from.x) * share, y2: from.y + (to.y - from.y) * share };
  return shape("line", mutual ? ends : { ...ends, "marker-end": "url(#arrow)" });
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = getComputedStyle(byId("labels")).font;

/** The first of the candidates in sight whose labels do not overlap. Zooming in makes room for more. */
function labelsFor(candidates) {
  const most = Math.min(labels.length * Math.max(1, view.scale / view.fitted), Math.max(labels.length, MOST_LABELS));
  const { clientWidth, clientHeight } = canvas;
  const placed = [];
  for (const vertex of candidates) {
    if (placed.length >= most) break;
    const { x, y, radius } = onScreen(vertex);
    if (x < 0 || y < 0 || x > clientWidth || y > clientHeight) continue;
    const letters = [...vertex.label];
    const text = letters.length > LABEL_LENGTH ? `${letters.slice(0, LABEL_LENGTH - 1).join("")}…` : vertex.label;
    const width = (vertex.labelWidth ??= ruler.measureText(text).width + 4);
    const beside = ([across, down]) => {
      const reach = radius / Math.max(1, Math.hypot(across, down));
      return { x: x + across * (reach + width / 2), y: y + down * (reach + LABEL_HEIGHT / 2), width, text };
    };
    const isFree = (label) =>
      label.x >= width / 2 &&
      label.x <= clientWidth - width / 2 &&
      placed.every((it) => Math.abs(it.y - label.y) >= LABEL_HEIGHT || 2 * Math.abs(it.x - label.x) >= it.width + width);
    const fits = width < 3.2 * radius && LABEL_HEIGHT < 1.5 * radius;
    const sides = [fits && [0, 0], vertex.side, [1, 0], [-1, 0]];
    const label = sides.filter(Boolean).map(beside).find(isFree);
    if (label) placed.push(label);
  }
  return placed.map(({ x, y, text }) => shape("text", { x, y: y + 4 }, text));
}

function describe(vertex) {
  tooltip.hidden = !vertex;
  if (!vertex) return;
  const facts = vertex.values.flatMap((value, at) => (value === null ? [] : `${variables[at].name}: ${value}`));
  tooltip.replaceChildren(...[fullName(vertex), ...facts].map((text) => block("div", text)));
  const { x, y, radius } = onScreen(vertex);
  const within = (start, room) => `${Math.max(0, Math.min(start, room))}px`;
  tooltip.style.left = "0";
  tooltip.style.top = within(y + radius + 12, canvas.clientHeight - tooltip.offsetHeight);
  tooltip.style.left = within(x + radius + 12, canvas.clientWidth - tooltip.offsetWidth);
}

function fullName({ id, label }) {
  return label.startsWith(id) ? label : `${label} (${id})`;
}

// Pan and zoom

function centerOn({ x, y }, scale) {
  Object.assign(view, { scale, x: canvas.clientWidth / 2 - x * scale, y: canvas.clientHeight / 2 - y * scale });
  redraw();
}

function fit() {
  view.fitted = Math.min(canvas.clientWidth / (bounds.width + 40), canvas.clientHeight / (bounds.height + 40), 1.5);
  centerOn({ x: bounds.x + bounds.width / 2, y: bounds.y + bounds.height / 2 }, view.fitted);
}

function pan(x, y) {
  view.x += x;
  view.y += y;
  redraw();
}

/** The point of the screen at `x` and `y` stays where it is. */
function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const allowed = Math.min(Math.max(view.scale * factor, view.fitted / 2), 30) / view.scale;
  view.scale *= allowed;
  pan((x - view.x) * (1 - allowed), (y - view.y) * (1 - allowed));
}

function vertexAt({ clientX, clientY }) {
  let [nearest, least] = [null, REACH];
  for (const vertex of vertices) {
    const { x, y, radius } = onScreen(vertex);
    const gap = Math.hypot(x - clientX, y - clientY) - radius;
    if (gap < least) [nearest, least] = [vertex, gap];
  }
  return nearest;
}

function change(part) {
  Object.assign(state, part);
  redraw();
}

// The last event of each finger or button that is down.
const pointers = new Map();
let dragged = 0;

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
  dragged = 0;
};
canvas.onpointermove = (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) {
    const hovered = vertexAt(event);
    if (hovered !== state.hovered) change({ hovered });
    return;
  }
  const other = [...pointers.values()].find((it) => it !== last);
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  if (other) zoom(apart(event, other) / (apart(last, other) || 1), other.clientX, other.clientY);
  else pan(event.clientX - last.clientX, event.clientY - last.clientY);
  dragged += apart(event, last);
  pointers.set(event.pointerId, event);
};
canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
canvas.onpointerleave = () => change({ hovered: null });
canvas.onclick = (event) => {
  if (dragged < REACH) change({ pinned: vertexAt(event) });
};
canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    zoom(Math.exp(-pixels / 400), event.clientX, event.clientY);
  },
  { passive: false },
);

const KEYS = {
  ArrowLeft: () => pan(60, 0),
  ArrowRight: () => pan(-60, 0),
  ArrowUp: () => pan(0, 60),
  ArrowDown: () => pan(0, -60),
  "+": () => zoom(1.5),
  "-": () => zoom(1 / 1.5),
  Escape: () => change({ pinned: null, hovered: null }),
};
canvas.onkeydown = (event) => {
  if (!event.ctrlKey && !event.metaKey) KEYS[event.key]?.();
};
byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("fit").onclick = window.onresize = fit;

// Search

function visit(vertex) {
  change({ pinned: vertex, hovered: null });
  centerOn(vertex, Math.max(view.scale, 6 / vertex.radius));
}

search.oninput = () => {
  const wanted = folded(search.value.trim());
  const found = wanted ? vertices.filter(({ words }) => words.some((word) => word.includes(wanted))) : [];
  // An id or a label that is just what was typed comes first.
  const isExact = ({ words }) => words[0] === wanted || words[1] === wanted;
  const matches = found.sort((a, b) => isExact(b) - isExact(a));
  const button = (vertex) => Object.assign(block("button", fullName(vertex)), { onclick: () => visit(vertex) });
  byId("found").textContent = wanted && `${matches.length.toLocaleString("en")} found`;
  byId("matches").replaceChildren(...matches.slice(0, LISTED_MATCHES).map(button));
  change({ matches, pinned: null, hovered: null });
};
search.onkeydown = (event) => {
  if (event.key === "Enter" && state.matches.length) visit(state.matches[0]);
};

fit();
