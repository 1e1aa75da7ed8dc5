// Hover texts, and the heat maps. link_maps.cpp describes their data.
"use strict";

const tip = document.getElementById("tip");

function showTip(event, text) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const below = event.clientY + 16;
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, room), 0)}px`;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8}px`;
}

// Dark blue to yellow, rising steadily in lightness.
const ramp = [[13, 30, 76], [44, 72, 122], [62, 125, 150], [128, 180, 160], [236, 232, 170]];
const statuses = ["not measured", "", "corrupt", "failed", "timed out", "skipped"];
const firstLevel = 8;
const levels = 64 * 64 - firstLevel;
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
    this.picture = this.paintCells();
  }

  code(row, column) {
    const at = 2 * (row * this.count + column);
    return (this.cells.charCodeAt(at) - 63) * 64 + this.cells.charCodeAt(at + 1) - 63;
  }

  value(code) { return this.least * (this.most / this.least) ** ((code - firstLevel) / (levels - 1)); }

  // The scale starts at zero, so that a healthy cluster's noise stays faint.
  share(value) { return this.latency ? 1.25 * (1 - value / this.top) : value / this.top; }

  isBroken(code) { return code >= 2 && code <= 4; }

  paintCells() {
    const colours = Array.from({length: 64 * 64}, (_, code) =>
      code >= firstLevel ? [...shade(this.share(this.value(code))), 255]
        : this.isBroken(code) ? [228, 0, 58, 255] : [128, 128, 128, 36]);
    const image = new ImageData(this.count, this.count);
    for (let i = 0; i < this.count ** 2; i++) image.data.set(colours[this.code(0, i)], 4 * i);
    const picture = Object.assign(document.createElement("canvas"), {width: this.count, height: this.count});
    picture.getContext("2d").putImageData(image, 0, 0);
    return picture;
  }

  draw() {
    const style = getComputedStyle(document.documentElement);
    const width = this.canvas.clientWidth || 480;
    const pen = this.canvas.getContext("2d");
    const font = "11px system-ui, sans-serif";
    pen.font = font;
    this.labels = this.names.map((name) => name.length > 16 ? `…${name.slice(-15)}` : name);
    const longest = this.labels.reduce((most, name) => name.length > most.length ? name : most, "");
    this.margin = Math.ceil(pen.measureText(longest).width) + 12;
    this.side = width - this.margin - 24;
    this.cell = this.side / this.count;
    const density = Math.max(devicePixelRatio, 2);
    this.canvas.width = width * density;
    this.canvas.height = (this.margin + this.side + 62) * density;
    pen.scale(density, density);
    pen.translate(this.margin, this.margin);
    Object.assign(pen, {font, textBaseline: "middle", imageSmoothingEnabled: this.cell * density < 1});
    pen.drawImage(this.picture, 0, 0, this.side, this.side);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    this.drawRules(pen, colour("card"));
    this.drawFigures(pen);
    pen.fillStyle = colour("soft");
    this.drawLabels(pen);
    this.drawScale(pen);
    for (const mark of [...this.marks].reverse()) this.drawMark(pen, mark, colour("mark"));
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
      pen.fillStyle = this.isBroken(code) || this.share(this.value(code)) < 0.6 ? "#fff" : "#1b2330";
      pen.fillText(text, (i % this.count + 0.5) * this.cell, (Math.floor(i / this.count) + 0.5) * this.cell, this.cell - 4);
    }
  }

  drawLabels(pen) {
    const step = this.cell >= 12 ? 1 : 2 ** Math.ceil(Math.log2(18 / this.cell));
    for (let i = 0; i < this.count; i += step) {
      const middle = (i + 0.5) * this.cell;
      pen.textAlign = "right";
      pen.fillText(this.labels[i], -6, middle);
      pen.save();
      pen.rotate(-Math.PI / 2);
      pen.textAlign = "left";
      pen.fillText(this.labels[i], 6, middle);
      pen.restore();
    }
  }

  drawScale(pen) {
    const top = this.side + 30;
    const text = pen.fillStyle;
    const gradient = pen.createLinearGradient(0, 0, this.side, 0);
    for (let i = 0; i <= 20; i++) gradient.addColorStop(i / 20, `rgb(${shade(this.share(this.top * i / 20))})`);
    pen.fillStyle = gradient;
    pen.fillRect(0, top, this.side, 9);
    pen.fillStyle = text;
    for (const [share, align] of [[0, "left"], [0.5, "center"], [1, "right"]]) {
      pen.textAlign = align;
      pen.fillText(`${number(this.top * share)}${share === 1 ? ` ${this.unit} or more` : ""}`, share * this.side, top + 20);
    }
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

  drawMark(pen, mark, colour) {
    const gap = this.cell < 6 ? 3 : 0;
    for (const [row, rows, column, columns] of this.areas(mark)) {
      const [x, y, width, height] = [column, row, columns, rows].map((cells) => cells * this.cell);
      Object.assign(pen, {strokeStyle: colour, fillStyle: colour, lineWidth: gap ? 1 : 2, textAlign: "center"});
      pen.strokeRect(x - gap, y - gap, width + 2 * gap, height + 2 * gap);
      const badge = mark.pair ? [x + width + 2 * gap, y + height + 2 * gap]
        : columns === this.count ? [this.side + 14, y + height / 2] : [x + width / 2, this.side + 14];
      pen.beginPath();
      pen.arc(...badge, 8, 0, 2 * Math.PI);
      pen.fill();
      pen.fillStyle = "#fff";
      pen.fillText(mark.number, badge[0], badge[1] + 0.5);
    }
  }

  describe(event) {
    const box = this.canvas.getBoundingClientRect();
    const [row, column] = [event.clientY - box.top, event.clientX - box.left]
      .map((offset) => Math.floor((offset - this.margin) / this.cell));
    if (Math.min(row, column) < 0 || Math.max(row, column) >= this.count) return "";
    const code = this.code(row, column);
    const holds = ([top, rows, left, columns]) => row >= top && row < top + rows && column >= left && column < left + columns;
    return [
      `${this.names[row]} → ${this.names[column]}`,
      code < firstLevel ? statuses[code] : `${number(this.value(code))} ${this.unit}`,
      ...this.marks.filter((mark) => this.areas(mark).some(holds)).map((mark) => `${mark.number}. ${mark.summary}`),
    ].join("\n");
  }
}

const maps = [...document.querySelectorAll(".map")].map((figure) => new HeatMap(figure));
const drawAll = () => maps.forEach((map) => map.draw());
drawAll();
addEventListener("resize", drawAll);
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => { part.open = true; }));
addEventListener("scroll", () => { tip.hidden = true; });

for (const kind of ["pointermove", "pointerdown"]) {
  addEventListener(kind, (event) => {
    const map = maps.find(({canvas}) => canvas === event.target);
    showTip(event, map ? map.describe(event) : event.target.closest?.("[data-tip]")?.dataset.tip.replaceAll(" | ", "\n"));
  });
}
