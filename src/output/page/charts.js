
// The flame graph and the timeline.

const FLAME_ROW_PIXELS = 20, NARROWEST_SHARE = 0.001;
let zoomPath = [data.flame];

// In a diff both runs give width, so that what has vanished still shows.
const widthIn = (row, index) => sides.reduce((sum, side) => sum + (row.total[index][side] ?? 0), 0);

// A ratio has no width, so the graph then shows the first event that has.
function flameColumn() {
  const addsUp = index => data.columns[index].kind !== "ratio" && widthIn(data.flame, index) > 0;
  return addsUp(view.column) ? view.column : data.columns.findIndex((column, index) => addsUp(index));
}

function flameColour(row, cell) {
  if (view.search && matchesSearch(row)) return "hsl(290 80% 78%)";
  if (!isDiff) {
    const hash = text => [...text].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 7);
    return `hsl(${12 + hash(data.names[row.module] ?? "") % 28 + hash(data.names[row.name] ?? "") % 14} 90% 72%)`;
  }
  const verdict = data.names[cell[VERDICT]];
  if (verdict === "noise" || verdict === "") return "hsl(210 8% 84%)";
  const strength = Math.min(1, Math.abs(Math.log2(ratioOf(cell) ?? Infinity)));
  return `hsl(${verdict === "higher" || verdict === "new" ? 6 : 210} 90% ${88 - 20 * strength}%)`;
}

function flameBox(path, left, width, index) {
  const row = path.at(-1), column = data.columns[index], cell = row.total[index];
  const name = data.names[row.name] ?? "all";
  const figures = sides.map(side => markOf(column, side) + formatValue(column, cell[side])).join(" → ");
  const remark = isDiff ? data.names[cell[VERDICT]] : formatShare(cell[B] / data.flame.total[index][B]);
  const onclick = () => {
    zoomPath = path;
    drawFlame();
  };
  const box = element("div", { title: `${name}  ${data.names[row.module] ?? ""}\n${figures}  ${remark}`, onclick }, width > 0.015 ? name : null);
  Object.assign(box.style, {
    left: 100 * left + "%",
    width: 100 * width + "%",
    top: (path.length - 1) * FLAME_ROW_PIXELS + "px",
    background: flameColour(row, cell),
  });
  return box;
}

function drawFlame() {
  const index = flameColumn(), graph = byId("flame-graph");
  if (index < 0) return;
  const widthOf = row => widthIn(row, index);
  zoomPath = zoomPath.filter(widthOf);
  const whole = widthOf(zoomPath.at(-1));
  const boxes = zoomPath.map((row, depth) => flameBox(zoomPath.slice(0, depth + 1), 0, 1, index));
  let depth = zoomPath.length;
  for (const waiting = [{ path: zoomPath, left: 0 }]; waiting.length;) {
    let { path, left } = waiting.pop();
    for (const row of [...path.at(-1).rows ?? []].sort((x, y) => widthOf(y) - widthOf(x))) {
      const width = widthOf(row) / whole, longer = [...path, row];
      if (width < NARROWEST_SHARE) break;
      boxes.push(flameBox(longer, left, width, index));
      waiting.push({ path: longer, left });
      depth = Math.max(depth, longer.length);
      left += width;
    }
  }
  fill(graph, boxes);
  graph.style.height = depth * FLAME_ROW_PIXELS + "px";
  byId("flame-note").textContent = `Width is ${titleOf(data.columns[index])}` +
    (isDiff ? " in both runs together. Red is higher in B than in A, blue lower, grey within the noise." : ", with callers above callees.") +
    " A click zooms." +
    (data.flame.finest ? ` Callees of what is under ${threeDigits.format(100 * data.flame.finest)}% of every event are left out.` : "");
}

function drawTimeline() {
  const column = data.columns[view.column], unit = column.kind === "ratio" ? "" : "/s";
  const peak = Math.max(0, ...data.runs.flatMap(run => run.series[view.column] ?? []));
  const longest = Math.max(...data.runs.map(run => run.duration));
  const charts = data.runs.map((run, place) => {
    const series = run.series[view.column] ?? [], side = sides[place];
    const label = isDiff ? `Run ${"AB"[place]}: ` : "";
    if (!series.some(value => value != null))
      return element("p", { className: "faint" }, `${label}${column.title} was not recorded over time.`);
    const format = value => markOf(column, side) + formatValue(column, value) + unit;
    const bars = series.map((value, step) => {
      const title = `${formatTime(run.duration * step / series.length)}: ${value == null ? "unknown" : format(value)}`;
      const bar = element("div", { title, className: value == null ? "unknown" : "" });
      bar.style.setProperty("--share", formatShare(peak ? value / peak : 0));
      return bar;
    });
    const ticks = [0, 0.5, 1].map(share => element("span", {}, formatTime(share * run.duration)));
    const chart = element("div", {}, element("div", { className: "chart" }, ...bars), element("div", { className: "axis" }, ...ticks));
    chart.style.width = Math.max(15, 100 * run.duration / longest) + "%";
    return element("div", {}, element("p", { className: "faint" }, `${label}${column.title}, at most ${format(Math.max(...series))}`), chart);
  });
  fill(byId("timeline-graph"), charts);
}
