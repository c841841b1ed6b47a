// The marks over a frame: one a tile for its defocus, and brackets round what is focused on.
// Each kind of mark has its own shape, so colour is never the only cue.

import { clamp, html, svg } from "./dom.js";

const HEAVY_BLUR_PX = 12;

const MARKS = {
  nearer: { label: "Nearer", path: "M-1 -.7H1L0 1Z" },
  sharp: { label: "In focus", path: "M-.8 -.8H.8V.8H-.8Z" },
  farther: { label: "Farther", path: "M-1 .7H1L0 -1Z" },
  unsure: { label: "Unsure", path: "M-.8 0a.8 .8 0 1 0 1.6 0a.8 .8 0 1 0 -1.6 0Z" },
  blank: { label: "No detail", path: "M-.7 0H.7" },
};

// The first path is a dark rim, which keeps the second legible over any picture.
function mark(kind, attributes = {}) {
  const d = MARKS[kind].path;
  const paths = [svg("path", { d, class: "rim" }), svg("path", { d })];
  return svg("g", { class: `mark ${kind}`, ...attributes }, ...paths);
}

function brackets([x, y, width, height], size) {
  const [left, top] = [x * size.width, y * size.height];
  const [right, bottom] = [left + width * size.width, top + height * size.height];
  const arm = Math.min(size.width / 36, (right - left) / 3, (bottom - top) / 3);
  const d =
    `M${left} ${top + arm}V${top}h${arm}M${right - arm} ${top}H${right}v${arm}` +
    `M${right} ${bottom - arm}V${bottom}h${-arm}M${left + arm} ${bottom}H${left}v${-arm}`;
  return svg("g", { class: "brackets" }, svg("path", { d, class: "rim" }), svg("path", { d }));
}

// The protocol's subject as a list of rectangles. "auto" has none.
function rectangles(subject) {
  if (!Array.isArray(subject)) return [];
  return Array.isArray(subject[0]) ? subject : [subject];
}

function sharedArea(first, second) {
  const along = (axis) =>
    Math.min(first[axis] + first[axis + 2], second[axis] + second[axis + 2]) -
    Math.max(first[axis], second[axis]);
  return Math.max(along(0), 0) * Math.max(along(1), 0);
}

// The mean blur of the usable tiles under a subject, or null if there are none.
export function subjectBlurPx({ regions, kinds, blur }, subject) {
  let [area, sum] = [0, 0];
  regions.forEach((region, tile) => {
    for (const part of kinds[tile] === "blank" ? [] : rectangles(subject)) {
      const shared = sharedArea(region, part);
      area += shared;
      sum += shared * blur[tile];
    }
  });
  return area ? sum / area : null;
}

export function legend() {
  return Object.entries(MARKS).map(([kind, { label }]) =>
    html("span", {}, svg("svg", { viewBox: "-1.4 -1.4 2.8 2.8" }, mark(kind)), label),
  );
}

export class Overlay {
  #tiles = svg("g", { class: "tiles" });
  #subject = svg("g");
  #size = { width: 1, height: 1 };
  element = svg("svg", { class: "overlay", "aria-hidden": true }, this.#tiles, this.#subject);

  resize(width, height) {
    this.#size = { width, height };
    this.element.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }

  showMarks({ regions, kinds, blur }) {
    const { width, height } = this.#size;
    const marks = regions.map(([x, y, across, down], tile) => {
      const kind = kinds[tile];
      const heaviness = kind === "blank" ? 0.2 : clamp(blur[tile] / HEAVY_BLUR_PX, 0.2, 1);
      const radius = across * width * (0.055 + 0.05 * heaviness);
      const centre = `${(x + across / 2) * width} ${(y + down / 2) * height}`;
      return mark(kind, { transform: `translate(${centre}) scale(${radius})` });
    });
    this.#tiles.replaceChildren(...marks);
  }

  showSubject(subject) {
    this.#subject.replaceChildren(...rectangles(subject).map((each) => brackets(each, this.#size)));
  }
}
