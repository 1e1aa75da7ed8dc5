// What answers the pointer, the keyboard and the printer.

const tip = document.getElementById("tip");
const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const maps = all(".map").map((figure) => new HeatMap(figure));

function showTip({clientX, clientY}, text) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text.replaceAll(" | ", "\n");
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const below = clientY + 16;
  tip.style.left = `${Math.max(Math.min(clientX + 14, room), 0)}px`;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : clientY - tip.offsetHeight - 8}px`;
}

// The nearest marker within reach of a finger, and any that it hides.
function markersNear(chart, {clientX, clientY}) {
  const markers = all("[data-tip]", chart).map((marker) => {
    const {left, top, width, height} = marker.getBoundingClientRect();
    return {marker, x: left + width / 2, y: top + height / 2};
  });
  const from = (x, y) => (one) => Math.hypot(one.x - x, one.y - y);
  const distance = from(clientX, clientY);
  const nearest = markers.reduce((best, one) => distance(one) < distance(best) ? one : best);
  if (distance(nearest) > 32) return [];
  const hidden = markers.filter((one) => one !== nearest && from(nearest.x, nearest.y)(one) < 0.05);
  return [nearest, ...hidden.slice(0, 3)].map(({marker}) => marker);
}

for (const kind of ["pointermove", "pointerdown"]) {
  addEventListener(kind, (event) => {
    all(".chosen").forEach((marker) => marker.classList.remove("chosen"));
    const map = maps.find(({canvas}) => canvas === event.target);
    if (map) return showTip(event, map.describe(map.cellAt(event)));
    const chart = event.target.closest?.(".chart");
    const chosen = chart ? markersNear(chart, event) : [event.target.closest?.("[data-tip]")].filter(Boolean);
    chosen.forEach((marker) => marker.classList.add("chosen"));
    showTip(event, chosen.map((marker) => marker.dataset.tip).join("\n\n"));
  });
}
addEventListener("scroll", () => { tip.hidden = true; });

for (const map of maps) {
  map.canvas.addEventListener("keydown", (event) => {
    const step = {ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1]}[event.key];
    if (!step) return;
    event.preventDefault();
    showTip(map.moveCursor(step.map((part) => part * (event.shiftKey ? 16 : 1))), map.describe(map.cursor));
  });
  map.canvas.addEventListener("blur", () => {
    map.cursor = null;
    map.draw();
    tip.hidden = true;
  });
}

const drawAll = () => maps.forEach((map) => map.draw());
drawAll();
addEventListener("resize", drawAll);
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);

addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  const open = (isOpen) => closed.forEach((part) => { part.open = isOpen; });
  open(true);
  addEventListener("afterprint", () => open(false), {once: true});
});

const byName = new Intl.Collator("en", {numeric: true}).compare;

// Empty cells stay at the end.
function sortBy(heading, body) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = heading.matches(".r") ? (a, b) => parseFloat(a) - parseFloat(b) : byName;
  const text = (row) => row.cells[heading.cellIndex].textContent;
  body.append(...[...body.rows].sort((a, b) => !text(a) - !text(b) || sign * order(text(a), text(b))));
}

for (const hosts of all(".hosts")) {
  const [search, count, body] = ["input", "output", "tbody"].map((tag) => hosts.querySelector(tag));
  const filter = () => {
    const wanted = search.value.trim().toLowerCase();
    const rows = [...body.rows];
    const named = rows.filter((row) => row.cells[0].textContent.toLowerCase().includes(wanted));
    const shown = new Set(named.length ? named : rows.filter((row) => row.textContent.toLowerCase().includes(wanted)));
    for (const row of rows) row.hidden = !shown.has(row);
    count.value = `${shown.size} of ${rows.length}`;
  };
  search.addEventListener("input", filter);
  filter();
  for (const heading of all("th", hosts)) {
    heading.replaceChildren(element("button", {}, heading.textContent));
    heading.addEventListener("click", () => sortBy(heading, body));
  }
}
