"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const isDiff = data.runs.length > 1;

// The places in a cell, as html.c writes it.
const B = 0, ERROR = 1, A = 2, VERDICT = 3;
const sides = isDiff ? [A, B] : [B];

const opensOn = (column, index) => column.main && data.functions.total[index][B] != null;
const view = {
  column: Math.max(0, data.columns.findIndex(opensOn)),
  search: "",
};

const byId = id => document.getElementById(id);

// Strings among the children become text nodes, so a name can never become markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(child => child != null));
  return made;
}

function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function scaled(value, units) {
  let unit = 0;
  for (; unit < units.length - 1 && Math.abs(value) >= 999.5; unit++) value /= 1000;
  return threeDigits.format(value) + units[unit];
}

const formatTime = ns => ns ? scaled(ns, ["ns", "µs", "ms", "s"]) : "0";
const formatShare = share => (100 * share).toFixed(1) + "%";

function formatValue(column, value) {
  if (value == null) return "-";
  return column.kind === "time" ? formatTime(value) : scaled(value, ["", "k", "M", "G", "T", "P"]);
}

const sourceOf = (column, side) => column.sources[isDiff && side === B ? 1 : 0];
const markOf = (column, side) => sourceOf(column, side) === "modelled" ? "~" : "";
const titleOf = column => (column.sources.includes("modelled") ? "~" : "") + column.title;
const ratioOf = cell => cell[A] && cell[B] != null ? cell[B] / cell[A] : null;
const deltaOf = cell => cell[A] != null && cell[B] != null ? cell[B] - cell[A] : null;

function formatError(cell) {
  const percent = Math.max(1, Math.round(100 * cell[ERROR] / cell[B]));
  return !cell[B] || !cell[ERROR] ? "" : percent > 99 ? ">99%" : `±${percent}%`;
}

function matchesSearch(row) {
  return [row.name, row.module].some(name => data.names[name]?.toLowerCase().includes(view.search));
}

// With `whole`, the cell has a bar for its share of that.
function figureCell(column, cell, side, whole) {
  const value = cell[side];
  const made = element("td", {}, formatValue(column, value));
  if (value != null) made.title = `${markOf(column, side)}${value.toLocaleString("en")} ${side === B ? formatError(cell) : ""}`;
  if (whole && column.kind !== "ratio") {
    made.className = "bar";
    made.style.setProperty("--share", formatShare((value ?? 0) / whole));
  }
  return made;
}

function changeCells(column, cell) {
  const verdict = data.names[cell[VERDICT]], ratio = ratioOf(cell), delta = deltaOf(cell);
  const texts = [(delta > 0 ? "+" : "") + formatValue(column, delta), ratio == null ? "-" : ratio.toFixed(2) + "×", verdict];
  return texts.map(text => element("td", { className: verdict }, text));
}
