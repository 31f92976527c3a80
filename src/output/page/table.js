
// The table of functions, with their callers and source.

const ROWS_AT_A_TIME = 200;
const table = { sort: isDiff ? "Change" : "B", ascending: false, shown: ROWS_AT_A_TIME, open: new Set(), withCallees: false };
const VERDICT_ORDER = ["", "noise", "vanished", "lower", "new", "higher"];

const cellsOf = row => table.withCallees && row.total || row.self;

const sortKeys = {
  Function: row => data.names[row.name].toLowerCase(),
  Module: row => data.names[row.module].toLowerCase(),
  A: (row, cell) => cell[A],
  B: (row, cell) => cell[B],
  Change: (row, cell) => deltaOf(cell) && Math.abs(deltaOf(cell)),
  Ratio: (row, cell) => ratioOf(cell),
  Verdict: (row, cell) => VERDICT_ORDER.indexOf(data.names[cell[VERDICT]]),
};

const figureOf = cell => Math.max(...sides.map(side => cell[side] ?? 0));

// Unknown figures come last in either direction. Ties go by the first column, which is usually time.
function sorted(rows) {
  const direction = table.ascending ? 1 : -1;
  return rows
    .map(row => ({ row, key: sortKeys[table.sort](row, cellsOf(row)[view.column]), tie: figureOf(cellsOf(row)[0]) }))
    .sort((x, y) => (x.key == null) - (y.key == null) || direction * ((x.key > y.key) - (x.key < y.key)) || y.tie - x.tie)
    .map(entry => entry.row);
}

function sortHeading(text, sort, column) {
  const byName = column === undefined;
  const active = table.sort === sort && (byName || column === view.column);
  const onclick = () => {
    Object.assign(table, { sort, ascending: active ? !table.ascending : byName });
    chooseColumn(column ?? view.column);
  };
  const heading = element("th", { className: byName ? "text" : "" }, element("button", { onclick }, text));
  if (!byName) heading.title = data.columns[column].description;
  if (active) heading.setAttribute("aria-sort", table.ascending ? "ascending" : "descending");
  return heading;
}

// In a diff only the chosen event shows its change and ratio, so that the table stays readable.
const diffParts = index => index === view.column ? ["A", "B", "Change", "Ratio", "Verdict"] : ["A", "B"];

function tableHead() {
  const names = ["Function", "Module"].map(name => sortHeading(name, name));
  if (!isDiff) {
    const headings = data.columns.flatMap((column, index) => [
      sortHeading(titleOf(column), "B", index),
      index === view.column ? element("th", { className: "text faint" }, "95%") : null,
    ]);
    return element("thead", {}, element("tr", {}, ...names, ...headings));
  }
  const events = data.columns.map((column, index) =>
    element("th", { colSpan: diffParts(index).length, className: "starts" }, titleOf(column)));
  const parts = data.columns.flatMap((column, index) => diffParts(index).map(part => sortHeading(part, part, index)));
  return element("thead", {}, element("tr", {}, element("th", { colSpan: 2 }), ...events), element("tr", {}, ...names, ...parts));
}

function figureCells(cells) {
  return data.columns.flatMap((column, index) => {
    const cell = cells[index], chosen = index === view.column;
    const whole = chosen && Math.max(...sides.map(side => data.functions.total[index][side]));
    const made = sides.map(side => figureCell(column, cell, side, whole));
    if (isDiff) {
      made[0].classList.add("starts");
      if (!chosen && deltaOf(cell) && data.names[cell[VERDICT]]) made[1].classList.add(data.names[cell[VERDICT]]);
    }
    if (!chosen) return made;
    return made.concat(isDiff ? changeCells(column, cell) : element("td", { className: "text faint" }, formatError(cell)));
  });
}

// A chain of single callers opens at once.
function toggle(row) {
  if (!table.open.delete(row))
    for (let next = row; next; next = next.rows?.length === 1 && next.rows[0]) table.open.add(next);
  drawTable();
}

function nameCell(row, depth) {
  const name = data.names[row.name], open = table.open.has(row);
  const fold = row.rows?.length
    ? element("button", { className: "fold", onclick: () => toggle(row), ariaExpanded: open, ariaLabel: "Callers" }, open ? "▾" : "▸")
    : element("span", { className: "fold" });
  const source = row.source && element("button", { className: "source", onclick: () => showSource(row) }, "source");
  const cell = element("td", { className: "name text", title: name }, fold, element("span", {}, name), source);
  cell.style.paddingLeft = 0.7 + Math.min(depth, 24) * 0.7 + "em";
  return cell;
}

function appendRows(body, rows, depth) {
  for (const row of rows) {
    const module = element("td", { className: "module text" }, data.names[row.module]);
    body.append(element("tr", { className: depth ? "caller" : "" }, nameCell(row, depth), module, ...figureCells(cellsOf(row))));
    if (table.open.has(row)) appendRows(body, sorted(row.rows ?? []), depth + 1);
  }
}

function drawTable() {
  const rows = sorted(data.functions.rows.filter(row => view.search ? matchesSearch(row) : cellsOf(row).some(figureOf)));
  const body = element("tbody");
  appendRows(body, rows.slice(0, table.shown), 0);
  fill(byId("table"), [tableHead(), body]);
  byId("more").hidden = rows.length <= table.shown;
  byId("more").textContent = `Show more of the ${rows.length.toLocaleString("en")} functions`;
  byId("table-note").textContent = "A heading sorts, and ▸ shows the callers through which a function's own cost came." +
    (data.functions.finest ? ` Rows under ${threeDigits.format(100 * data.functions.finest)}% of every event do not open.` : "");
}

function showSource(row) {
  const column = data.columns[view.column], lines = [];
  let file;
  for (const line of row.source) {
    if (line.file !== file)
      lines.push(element("tr", {}, element("th", { colSpan: 6, className: "text" }, data.names[file = line.file])));
    const cells = sides.flatMap(side => {
      const own = side === A ? line.a : line.b, cell = line.total?.[view.column];
      return [
        own && cell?.[side] ? figureCell(column, cell, side, row.total[view.column][side]) : element("td"),
        element("td", { className: "faint" }, own?.number || ""),
        element("td", { className: "text" }, own?.text),
      ];
    });
    lines.push(element("tr", { className: isDiff && line.a?.text !== line.b?.text ? "differs" : "" }, ...cells));
  }
  byId("source-title").textContent = `${data.names[row.name]}: ${titleOf(column)}`;
  byId("source-note").textContent = row.note;
  fill(byId("source-lines"), lines);
  byId("source").showModal();
}
