// The heat maps. link_maps.cpp describes their data.
"use strict";

// Dark blue to yellow, rising steadily in lightness.
const ramp = [[13, 30, 76], [44, 72, 122], [62, 125, 150], [128, 180, 160], [236, 232, 170]];
const statuses = ["not measured", "", "corrupt", "failed", "timed out", "skipped"];
const firstLevel = 8;
const levels = 64 * 64 - firstLevel;
const mostInTable = 64;
const columnsInTable = 12;
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const number = (value) => String(Number(value.toPrecision(3)));

function shade(share) {
  const at = Math.min(Math.max(share, 0), 0.9999) * (ramp.length - 1);
  const from = Math.floor(at);
  return ramp[from].map((part, i) => Math.round(part + (ramp[from + 1][i] - part) * (at - from)));
}

class HeatMap {
  constructor(figure) {
    this.canvas = figure.querySelector("canvas");
    Object.assign(this, JSON.parse(figure.querySelector("script").textContent));
    this.count = this.names.length;
    this.each = Math.floor(levels / Math.max(this.tiers.length, 1));
    this.cursor = null;
    this.picture = this.paintCells();
    figure.querySelector(".note").textContent =
      this.tiers.length ? `${this.shared ? "Typical, in the better input" : "Typical"}: ${this.tiers.map(({name, typical}) => `${number(typical)} ${this.unit} ${name}`).join(", ")}.` : "";
    this.addValues(figure.querySelector("details"));
  }

  code(row, column) {
    const at = 2 * (row * this.count + column);
    return (this.cells.charCodeAt(at) - 63) * 64 + this.cells.charCodeAt(at + 1) - 63;
  }

  tier(code) { return this.tiers[Math.floor((code - firstLevel) / this.each)]; }

  value(code) {
    const {least, most} = this.tier(code);
    return least * (most / least) ** ((code - firstLevel) % this.each / (this.each - 1));
  }

  // Rates run from zero and latencies from four times the typical one, so that noise stays faint.
  share(code) {
    const ratio = this.value(code) / this.tier(code).typical;
    return this.latency ? (4 - ratio) / 3 : ratio;
  }

  text(code) { return code < firstLevel ? statuses[code] : number(this.value(code)); }

  isBroken(code) { return code >= 2 && code <= 4; }

  paintCells() {
    const colours = Array.from({length: 64 * 64}, (_, code) =>
      code >= firstLevel && this.tier(code) ? [...shade(this.share(code)), 255]
        : this.isBroken(code) ? [228, 0, 58, 255] : [128, 128, 128, 22]);
    const image = new ImageData(this.count, this.count);
    for (let i = 0; i < this.count ** 2; i++) image.data.set(colours[this.code(0, i)], 4 * i);
    const picture = element("canvas", {width: this.count, height: this.count});
    picture.getContext("2d").putImageData(image, 0, 0);
    return picture;
  }

  draw() {
    const style = getComputedStyle(document.documentElement);
    const width = this.canvas.clientWidth || 480;
    const pen = this.canvas.getContext("2d");
    const font = "11px system-ui, sans-serif";
    pen.font = font;
    const longest = this.labels.reduce((most, name) => name.length > most.length ? name : most, "");
    this.margin = Math.min(Math.ceil(pen.measureText(longest).width) + 16, 0.4 * width);
    this.side = width - this.margin - 6;
    this.cell = this.side / this.count;
    const density = Math.max(devicePixelRatio, 2);
    this.canvas.width = width * density;
    this.canvas.height = (this.margin + this.side + 46) * density;
    pen.scale(density, density);
    pen.translate(this.margin, this.margin);
    Object.assign(pen, {font, textBaseline: "middle", imageSmoothingEnabled: this.cell * density < 1});
    pen.drawImage(this.picture, 0, 0, this.side, this.side);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    this.drawRules(pen, colour("card"));
    this.drawFigures(pen);
    this.drawLabels(pen, colour("soft"), colour("mark"));
    pen.fillStyle = colour("soft");
    this.drawScale(pen);
    const gap = this.cell < 6 ? 3 : 0;
    const outline = (area, strokeStyle) => {
      const [y, height, x, width] = area.map((cells) => cells * this.cell);
      Object.assign(pen, {strokeStyle, lineWidth: gap ? 1 : 2}).strokeRect(x - gap, y - gap, width + 2 * gap, height + 2 * gap);
    };
    for (const area of this.marks.flatMap((mark) => this.areas(mark))) outline(area, colour("mark"));
    if (this.cursor) outline([this.cursor[0], 1, this.cursor[1], 1], colour("text"));
  }

  drawRules(pen, colour) {
    pen.fillStyle = colour;
    const rule = (place, thickness) => {
      pen.fillRect(place * this.cell - thickness / 2, 0, thickness, this.side);
      pen.fillRect(0, place * this.cell - thickness / 2, this.side, thickness);
    };
    for (let i = 1; i < this.count && this.cell >= 10; i++) rule(i, 0.75);
    for (const border of this.borders) rule(border, this.cell >= 10 ? 4 : this.borders.length < 20 ? 1.5 : 0.4);
  }

  drawFigures(pen) {
    pen.textAlign = "center";
    for (let i = 0; i < this.count ** 2 && this.cell >= 10; i++) {
      const code = this.code(0, i);
      const text = this.isBroken(code) ? "×" : code >= firstLevel && this.cell >= 30 ? number(this.value(code)) : "";
      pen.fillStyle = code < firstLevel || this.share(code) < 0.6 ? "#fff" : "#1b2330";
      pen.fillText(text, (i % this.count + 0.5) * this.cell, (Math.floor(i / this.count) + 0.5) * this.cell, this.cell - 4);
    }
  }

  // The hosts of findings are named first, and the others wherever there is room left.
  drawLabels(pen, plain, marked) {
    const step = this.cell >= 12 ? 1 : 2 ** Math.ceil(Math.log2(18 / this.cell));
    const blamed = new Set(this.marks.filter(({from}) => from.length <= 8).flatMap(({from, to}) => [...from, ...to]));
    const taken = [];
    for (const place of [...blamed, ...this.labels.keys()]) {
      if ((place % step && !blamed.has(place)) || taken.some((other) => Math.abs(other - place) * this.cell < 11)) continue;
      taken.push(place);
      const middle = (place + 0.5) * this.cell;
      pen.save();
      if (blamed.has(place)) pen.font = `bold ${pen.font}`;
      Object.assign(pen, {fillStyle: blamed.has(place) ? marked : plain, textAlign: "right"});
      pen.fillText(this.labels[place], -6, middle, this.margin - 8);
      pen.rotate(-Math.PI / 2);
      pen.textAlign = "left";
      pen.fillText(this.labels[place], 6, middle, this.margin - 8);
      pen.restore();
    }
  }

  drawScale(pen) {
    const top = this.side + 14;
    const names = this.latency ? ["4× typical", "2.5×", "typical"] : ["0", "50%", "typical"];
    ["left", "center", "right"].forEach((textAlign, i) => Object.assign(pen, {textAlign}).fillText(names[i], i / 2 * this.side, top + 20));
    const gradient = pen.createLinearGradient(0, 0, this.side, 0);
    ramp.forEach((colour, i) => gradient.addColorStop(i / (ramp.length - 1), `rgb(${colour})`));
    pen.fillStyle = gradient;
    pen.fillRect(0, top, this.side, 9);
  }

  // The rows and columns that a finding is about, as [first row, rows, first column, columns].
  areas(mark) {
    const runs = (places) => places.reduce((all, place) => {
      const last = all[all.length - 1];
      if (last && last[0] + last[1] === place) last[1]++; else all.push([place, 1]);
      return all;
    }, []);
    const whole = [[0, this.count]];
    const cross = (rows, columns) => rows.flatMap((row) => columns.map((column) => [...row, ...column]));
    const [from, to] = [runs(mark.from), runs(mark.to)];
    if (mark.pair) {
      return [...cross(from, to), ...(mark.direction === "both" ? cross(to, from) : [])]
        .filter(([row, rows, column]) => rows > 1 || this.code(row, column) > 0);
    }
    return [...(mark.direction === "receive" ? [] : cross(from, whole)), ...(mark.direction === "send" ? [] : cross(whole, to))];
  }

  cellAt({clientX, clientY}) {
    const box = this.canvas.getBoundingClientRect();
    return [clientY - box.top, clientX - box.left].map((offset) => Math.floor((offset - this.margin) / this.cell));
  }

  // Gives the place of the cursor's cell on the screen.
  moveCursor(steps) {
    this.cursor = (this.cursor ?? [0, 0]).map((place, i) => Math.min(Math.max(place + steps[i], 0), this.count - 1));
    this.draw();
    const box = this.canvas.getBoundingClientRect();
    const [down, across] = this.cursor.map((place) => this.margin + (place + 0.5) * this.cell);
    return {clientX: box.left + across, clientY: box.top + down};
  }

  describe([row, column]) {
    if (Math.min(row, column) < 0 || Math.max(row, column) >= this.count) return "";
    const code = this.code(row, column);
    const holds = ([top, rows, left, columns]) => row >= top && row < top + rows && column >= left && column < left + columns;
    const tier = this.tier(code);
    return [
      `${this.names[row]} → ${this.names[column]}`,
      ...tier ? [`${this.text(code)} ${this.unit}`, `${Math.round(100 * this.value(code) / tier.typical)}% of typical ${tier.name}`] : [statuses[code]],
      ...this.marks.filter((mark) => this.areas(mark).some(holds)).map((mark) => mark.summary),
    ].join("\n");
  }

  // A small matrix is given whole, in strips that fit a sheet. Of a large one, any host's pairs are.
  addValues(details) {
    const places = [...this.names.keys()];
    const cell = (row, column) => this.code(row, column) ? this.text(this.code(row, column)) : "";
    const line = (tag, texts) => element("tr", {}, ...texts.map((text, i) => element(tag, {className: i ? "r" : ""}, text)));
    const table = (heading, rows) => element("div", {className: "wide", tabIndex: 0},
      element("table", {}, element("thead", {}, line("th", heading)), element("tbody", {}, ...rows.map((row) => line("td", row)))));
    for (let first = 0; first < this.count && this.count <= mostInTable; first += columnsInTable) {
      const columns = places.slice(first, first + columnsInTable);
      details.append(table([this.unit, ...columns.map((column) => this.labels[column])],
        places.map((row) => [this.labels[row], ...columns.map((column) => cell(row, column))])));
    }
    if (this.count <= mostInTable) return;
    const choice = element("select", {}, ...this.names.map((name) => element("option", {}, name)));
    choice.selectedIndex = this.marks[0]?.from[0] ?? 0;
    const pairs = (own) => table(["peer", `to it, ${this.unit}`, `from it, ${this.unit}`],
      places.map((peer) => [this.names[peer], cell(own, peer), cell(peer, own)]).filter(([, to, from]) => to || from));
    details.append(element("label", {}, "The pairs of ", choice), pairs(choice.selectedIndex));
    choice.addEventListener("change", () => details.lastChild.replaceWith(pairs(choice.selectedIndex)));
  }
}
