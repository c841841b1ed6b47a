// The plots that the live page and the replay report share. Each returns an SVG element.

import { clamp, signed, svg } from "./dom.js";

const WIDTH = 340;
const BINS = 110;

const text = (x, y, anchor, content, kind = "") =>
  svg("text", { x, y, "text-anchor": anchor, class: kind }, content);

const line = (points) => `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

const linear = (from, to, start, end) => (value) =>
  start + ((value - from) / (to - from || 1)) * (end - start);

function plot(height, label, ...parts) {
  const attributes = { class: "plot", viewBox: `0 0 ${WIDTH} ${height}`, role: "img" };
  return svg("svg", { ...attributes, "aria-label": label }, ...parts);
}

function roundTicks(from, to, most) {
  const rough = (to - from || 1) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, n) => (first + n) * step);
}

// The belief's nodes crowd round the places visited, so its masses are spread over even bins.
function density({ belief_positions: nodes, belief }, from, to) {
  const bins = new Array(BINS).fill(0);
  const toBin = linear(from, to, 0, BINS);
  belief.forEach((mass, node) => {
    const edge = (side) => toBin((nodes[node] + (nodes[node + side] ?? nodes[node])) / 2);
    const [start, end] = [edge(-1), edge(1) + 1e-6];
    for (let bin = Math.max(Math.floor(start), 0); bin < Math.min(end, BINS); bin++) {
      bins[bin] += (mass * (Math.min(end, bin + 1) - Math.max(start, bin))) / (end - start);
    }
  });
  const peak = Math.max(...bins) || 1;
  return bins.map((mass) => mass / peak);
}

// Every place visited, and all but the tails of every belief.
function extent(decisions) {
  const places = decisions.flatMap(({ position, belief_positions: nodes, belief }) => {
    let below = 0;
    return [position, ...nodes.filter((_, n) => (below += belief[n]) > 0.01 && below - belief[n] < 0.99)];
  });
  const [least, most] = [Math.min(...places), Math.max(...places)];
  const margin = Math.max((most - least) * 0.08, 20);
  return [least - margin, most + margin];
}

// One row a frame, from the top: where the controller believed focus lay, and where the lens was.
export function searchPlot(decisions, highlighted = decisions.length - 1) {
  const [left, right, top] = [44, WIDTH - 46, 20];
  const rowHeight = clamp(190 / decisions.length, 13, 40);
  const bottom = top + rowHeight * decisions.length + 5;
  const [from, to] = extent(decisions);
  const x = linear(from, to, left, right);
  const lens = decisions.map(({ position }, row) => [x(position), top + rowHeight * (row + 1)]);

  const rows = decisions.map((decision, row) => {
    const base = lens[row][1];
    const binX = linear(-0.5, BINS - 0.5, left, right);
    const hill = density(decision, from, to).map((share, n) => [binX(n), base - share * rowHeight * 0.9]);
    return svg(
      "g",
      { class: row === highlighted ? "row current" : "row" },
      svg("path", { class: "belief", d: line([[left, base], ...hill, [right, base]]) }),
      text(left - 7, base + 1, "end", decision.steps ? signed(decision.steps) : "stop", "move"),
      text(WIDTH - 2, base + 1, "end", `${Math.round(100 * decision.in_focus_probability)}%`),
    );
  });
  const ticks = roundTicks(from, to, 5).flatMap((position) => [
    svg("path", { class: "grid", d: `M${x(position)} ${top}V${bottom}` }),
    text(x(position), bottom + 12, "middle", position),
  ]);
  return plot(
    bottom + 30,
    "The belief about where focus lies, and the lens's position, at each frame",
    ...ticks,
    ...rows,
    svg("path", { class: "track", d: line(lens) }),
    ...lens.map(([cx, cy], row) => svg("circle", { cx, cy, r: row === highlighted ? 4 : 2.6 })),
    text(left - 7, 10, "end", "move"),
    text(WIDTH - 2, 10, "end", "in focus?"),
    text(left, bottom + 27, "start", "\u2190 near"),
    text((left + right) / 2, bottom + 27, "middle", "lens position, steps"),
    text(right, bottom + 27, "end", "far \u2192"),
  );
}

// Blur against time or frame number. `points` are [at, blur or null], and `moves` are [at, steps].
export function blurPlot({ points, moves, from, to, ends, cursor }) {
  const [left, right, top, bottom] = [36, WIDTH - 6, 14, 76];
  const most = points.reduce((peak, [, blurPx]) => Math.max(peak, blurPx), 4);
  const [x, y] = [linear(from, to, left, right), linear(0, most, bottom, top)];
  const curve = points.map(([at, blurPx], n) => {
    if (blurPx === null) return "";
    const joined = n > 0 && points[n - 1][1] !== null;
    return `${joined ? "L" : "M"}${x(at).toFixed(1)} ${y(blurPx).toFixed(1)}h0`;
  });
  const ticks = roundTicks(0, most, 3).flatMap((blurPx) => [
    svg("path", { class: "grid", d: `M${left} ${y(blurPx)}H${right}` }),
    text(left - 5, y(blurPx) + 3, "end", `${blurPx} px`),
  ]);
  const arrows = moves.map(([at, steps]) =>
    steps < 0
      ? svg("path", { class: "nearer", d: `M${x(at) - 3} 2h6l-3 6Z` })
      : svg("path", { class: "farther", d: `M${x(at) - 3} 8h6l-3 -6Z` }),
  );
  return plot(
    bottom + 16,
    "Blur, with a mark for each move of the lens",
    ...ticks,
    ...arrows,
    cursor === undefined ? "" : svg("path", { class: "cursor", d: `M${x(cursor)} ${top - 3}V${bottom}` }),
    svg("path", { class: "track", d: curve.join("") }),
    text(left, bottom + 13, "start", ends[0]),
    text(right, bottom + 13, "end", ends[1]),
  );
}
