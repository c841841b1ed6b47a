// One run of a report: a frame with its overlay, a strip to choose it from, and the plots.

import { html, signed } from "./dom.js";
import { Overlay, subjectBlurPx } from "./overlay.js";
import { blurPlot, searchPlot } from "./plots.js";
import { outcome } from "./wording.js";

const WHOLE_FRAME = [0, 0, 1, 1];
const LEFT_OUT = "This picture is left out, to keep the report small.";

const heading = (title, value) => html("h3", {}, title, html("span", {}, value));

function framed(picture, subject) {
  if (!picture?.source) return [html("p", { class: "hint" }, picture?.error ?? LEFT_OUT)];
  const overlay = new Overlay();
  overlay.resize(...picture.size);
  overlay.showMarks(picture.marks);
  overlay.showSubject(subject);
  return [html("img", { src: picture.source, alt: "The frame", draggable: false }), overlay.element];
}

// The latest search that had begun by this frame of the run, with that frame's row marked.
function belief(searches, index, isContinuous) {
  const search = searches.findLast(({ first_frame: first }) => first <= index) ?? searches[0];
  if (!search?.decisions.length) return [];
  return [
    heading("Belief", isContinuous ? outcome(search) : ""),
    isContinuous && search.message ? html("p", {}, search.message) : "",
    searchPlot(search.decisions, index - search.first_frame),
  ];
}

function caption({ number, moves, magnified }, picture) {
  const file = picture?.file ? ` (${picture.file})` : "";
  const moved = moves.length ? `, then a move of ${moves.map(signed).join(" and ")} steps` : "";
  return `Frame ${number}${file}${magnified ? ", magnified" : ""}${moved}`;
}

export function player({ kind, frames, region = null, searches = [] }, pictures) {
  if (!frames.length) return [html("p", { class: "hint" }, "No frame was taken.")];
  const subject = region === "auto" ? (searches[0]?.region ?? null) : region;
  const points = frames.map(({ index, number, magnified }) => {
    const marks = !magnified && pictures[number]?.marks;
    return [index, marks ? subjectBlurPx(marks, subject ?? WHOLE_FRAME) : null];
  });
  const trace = {
    points,
    moves: frames.flatMap(({ index, moves }) => moves.map((steps) => [index, steps])),
    from: frames[0].index,
    to: frames.at(-1).index,
    ends: [frames[0], frames.at(-1)].map(({ number }) => `frame ${number}`),
  };
  const [view, label, plots] = [html("div", { class: "picture" }), html("p"), html("div")];
  const slider = html("input", { type: "range", max: frames.length - 1, "aria-label": "Frame" });
  const buttons = frames.map(({ number, moves }) => {
    const source = pictures[number]?.source;
    const thumbnail = source ? html("img", { src: source, alt: "", loading: "lazy" }) : "";
    return html("button", {}, thumbnail, [number, ...moves.map(signed)].join(" \u00b7 "));
  });
  const strip = html("div", { class: "strip" }, ...buttons);

  function show(chosen) {
    const [frame, [, blurPx]] = [frames[chosen], points[chosen]];
    slider.value = chosen;
    buttons.forEach((button, n) => button.setAttribute("aria-current", n === chosen));
    strip.scrollLeft = buttons[chosen].offsetLeft - strip.offsetLeft - strip.clientWidth / 2;
    view.replaceChildren(...framed(pictures[frame.number], frame.magnified ? null : subject));
    label.textContent = caption(frame, pictures[frame.number]);
    plots.replaceChildren(
      ...belief(searches, frame.index, kind === "continuous"),
      heading(subject ? "Blur in the brackets" : "Mean blur", blurPx === null ? "" : `${blurPx.toFixed(1)} px`),
      blurPlot({ ...trace, cursor: frame.index }),
    );
  }

  buttons.forEach((button, n) => (button.onclick = () => show(n)));
  slider.oninput = () => show(slider.valueAsNumber);
  show(0);
  return [html("div", {}, view, label, slider, strip), plots];
}
