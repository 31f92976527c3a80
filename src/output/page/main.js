
// The summary, and the controls that all parts share.

function headingRow(texts) {
  return element("thead", {}, element("tr", {}, ...texts.map((text, place) => element("th", { className: place ? "" : "text" }, text))));
}

function drawSummary() {
  const facts = data.facts.map(fact => element("tr", { className: fact.differs ? "differs" : "" },
    element("th", {}, fact.label), isDiff ? element("td", {}, fact.a) : null, element("td", {}, fact.b)));
  fill(byId("facts"), isDiff ? [headingRow(["", "A", "B"]), ...facts] : facts);

  const totals = data.columns.map((column, index) => {
    const cell = data.functions.total[index];
    return element("tr", {},
      element("td", { className: "text", title: column.description }, titleOf(column)),
      ...sides.map(side => figureCell(column, cell, side)),
      ...isDiff ? changeCells(column, cell) : [element("td", { className: "faint" }, formatError(cell))],
      element("td", { className: "faint" }, [...new Set(column.sources)].filter(Boolean).join(" / ")));
  });
  const headings = isDiff ? ["A", "B", "Change", "Ratio", "Verdict"] : ["Total", "95%"];
  fill(byId("totals"), [headingRow(["Event", ...headings, "Source"]), ...totals]);

  byId("advice").textContent = data.runs.at(-1).advice;
  byId("legend").textContent =
    (data.columns.some(column => column.sources.includes("modelled")) ? "~ marks figures that come from a cache model, not from the CPU's counters. " : "") +
    (data.rates ? "Figures are per second, because a run was not watched from start to end." : "");
}

// Among many events it may lie far to the right.
function showSortedColumn() {
  const frame = byId("table").parentElement, heading = frame.querySelector("th[aria-sort]");
  const overhang = heading?.getBoundingClientRect().right - frame.getBoundingClientRect().right;
  if (overhang > 0) frame.scrollLeft += overhang + frame.clientWidth / 4;
}

function chooseColumn(index) {
  byId("event").selectedIndex = view.column = index;
  drawTable();
  showSortedColumn();
  drawFlame();
  drawTimeline();
}

byId("title").textContent = data.title;
document.title = `hotmiss ${data.title}`;
fill(byId("event"), data.columns.map(column => element("option", {}, titleOf(column))));
byId("event").onchange = event => chooseColumn(event.target.selectedIndex);
byId("search").oninput = event => {
  view.search = event.target.value.toLowerCase();
  drawTable();
  drawFlame();
};
byId("with-callees").onchange = event => {
  table.withCallees = event.target.checked;
  drawTable();
};
byId("more").onclick = () => {
  table.shown *= 4;
  drawTable();
};
drawSummary();
chooseColumn(view.column);
