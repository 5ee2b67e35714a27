// Every page works without this script. It keeps pages up to date, and lays out the lineage graph.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The HTML that the server last sent for each live part. The part on the page cannot be used for
// comparison, because laying it out changes it.
const sent = new Map(all("[data-live]").map((part) => [part.id, part.innerHTML]));

// A part is not replaced while someone types or selects text in it, or is about to tap it.
let lastTouch = 0;
addEventListener("pointerdown", () => (lastTouch = Date.now()));
function inUse(part) {
  const selection = getSelection();
  return (
    Date.now() - lastTouch < 1000 ||
    (!selection.isCollapsed && part.contains(selection.anchorNode)) ||
    all("input", part).some((input) => input === document.activeElement)
  );
}

function replace(part, fresh) {
  const scrolled = all(".scroll", part).map((box) => [box.scrollLeft, box.scrollTop]);
  const typed = all("input", part).map((input) => input.value);
  const atEnd = innerHeight + scrollY >= document.body.scrollHeight - 80;
  // If the buttons have moved, ignore taps briefly, so that nobody approves the wrong run.
  const commands = (within) => all("button", within).map((button) => button.value).join();
  fresh.inert = !commands(fresh).startsWith(commands(part));
  setTimeout(() => (fresh.inert = false), 700);
  sent.set(part.id, fresh.innerHTML);
  part.replaceWith(fresh);
  all(".graph", fresh).forEach(layOut);
  all(".scroll", fresh).forEach((box, i) => scrolled[i] && box.scrollTo(...scrolled[i]));
  all("input", fresh).forEach((input, i) => (input.value = typed[i] || ""));
  if (atEnd && fresh.matches("[data-follow]")) scrollTo(0, document.body.scrollHeight);
}

async function refresh() {
  const stop = new AbortController();
  const timeout = setTimeout(() => stop.abort(), 15000);
  const response = await fetch(location.href, { headers: { "Sluice-Refresh": "1" }, signal: stop.signal });
  const html = await response.text();
  clearTimeout(timeout);
  if (response.redirected || response.status === 404) return location.reload(); // the person was signed out or lost access
  if (!response.ok) throw new Error(response.statusText);
  for (const fresh of all("[data-live]", new DOMParser().parseFromString(html, "text/html"))) {
    const part = document.getElementById(fresh.id);
    if (part && fresh.innerHTML !== sent.get(fresh.id) && !inUse(part)) replace(part, fresh);
  }
}

// Refresh often at first, when a command's result is about to arrive, and then every few seconds.
async function keepRefreshing() {
  const stale = document.getElementById("stale");
  for (let pause = 500; ; pause = Math.min(pause * 1.5, 5000)) {
    await new Promise((done) => {
      setTimeout(done, pause);
      document.onvisibilitychange = done;
    });
    if (!document.hidden) stale.hidden = await refresh().then(() => true, () => false);
  }
}

function svg(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

// edgePath returns the SVG path of an edge: smooth curves through the points, and an arrowhead.
function edgePath(points, horizontal) {
  const curves = points.slice(1).map((to, i) => {
    const from = points[i];
    const x = (from.x + to.x) / 2;
    const y = (from.y + to.y) / 2;
    return horizontal ? `C${x} ${from.y} ${x} ${to.y} ${to.x} ${to.y}` : `C${from.x} ${y} ${to.x} ${y} ${to.x} ${to.y}`;
  });
  return `M${points[0].x} ${points[0].y}${curves.join("")}${horizontal ? "m-6 -4l6 4l-6 4" : "m-4 -6l4 6l4 -6"}`;
}

function layOut(box) {
  const canvas = box.parentElement;
  const horizontal = canvas.clientWidth > 700;
  const nodes = all(".node", box);
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: horizontal ? "LR" : "TB", nodesep: 14, ranksep: 40, marginx: 16, marginy: 24 });
  nodes.forEach((node, i) => graph.setNode(`${i}`, { width: node.offsetWidth, height: node.offsetHeight }));
  for (const edge of box.dataset.edges.match(/\d+>\d+/g) || []) graph.setEdge(...edge.split(">"), {});
  dagre.layout(graph);

  const { width, height } = graph.graph();
  const lines = svg("svg", { width, height, "aria-hidden": "true" });
  const side = (node, sign) => (horizontal ? { x: node.x + (sign * node.width) / 2, y: node.y } : { x: node.x, y: node.y + (sign * node.height) / 2 });
  for (const edge of graph.edges()) {
    const between = graph.edge(edge).points.slice(2, -2);
    const d = edgePath([side(graph.node(edge.v), 1), ...between, side(graph.node(edge.w), -1)], horizontal);
    lines.append(svg("path", { d, class: edge.v === "0" || edge.w === "0" ? "near" : "" }));
  }
  box.prepend(lines);
  box.classList.add("placed");
  Object.assign(box.style, { width: `${width}px`, height: `${height}px` });
  nodes.forEach((node, i) => {
    const at = graph.node(`${i}`);
    Object.assign(node.style, { left: `${at.x - at.width / 2}px`, top: `${at.y - at.height / 2}px` });
  });
  canvas.scrollTo(graph.node("0").x - canvas.clientWidth / 2, graph.node("0").y - canvas.clientHeight / 2);
}

all(".graph").forEach(layOut);
all(".filters select, .filters [type=date]").forEach((field) => (field.onchange = () => field.form.submit()));
all(".dismiss").forEach((button) => (button.onclick = () => button.parentElement.remove()));
if (document.querySelector("[data-follow]")) scrollTo(0, document.body.scrollHeight);
// Reload a page that the Back button restores, because its buttons work only once.
addEventListener("pageshow", (event) => event.persisted && location.reload());
if (sent.size > 0) keepRefreshing();
