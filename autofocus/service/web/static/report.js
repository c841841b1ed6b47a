// The replay report: a section for each run, filled in when it is first opened.

import { byId, counted, html } from "./dom.js";
import { legend } from "./overlay.js";
import { player } from "./player.js";
import { outcome } from "./wording.js";

const OPEN_AT_FIRST = 3;

const report = JSON.parse(byId("content").textContent);

function section(summary, isOpen, build) {
  const details = html("details", {}, html("summary", {}, ...summary));
  const fill = () => details.append(html("div", { class: "player" }, ...build()));
  details.addEventListener("toggle", fill, { once: true });
  details.open = isOpen;
  return details;
}

function extent(shown, total) {
  return (shown < total ? `${shown} of ` : "") + counted(total, "frame");
}

function story({ why, differences }) {
  const items = differences.map(({ frame, recorded, today }) => {
    const when = frame === null ? "At the start" : `After frame ${frame}`;
    return html("li", {}, `${when}: recorded ${recorded}, today ${today}.`);
  });
  const differs = [html("p", {}, "Today's controller would have done otherwise:"), html("ul", {}, ...items)];
  return html("div", { class: "story" }, html("p", {}, why), ...(items.length ? differs : []));
}

function runSection(run, index, isOpen) {
  const ending = run.kind === "focus" ? outcome(run) : `Continuous, ${counted(run.moves, "move")}`;
  const notes = [extent(run.frames.length, run.frame_count), run.differences.length && "differs today"];
  const summary = [
    html("b", {}, `Run ${index + 1}`),
    html("span", { class: run.suspect ? "suspect" : "good" }, ending),
    html("span", { class: "hint" }, ...notes.filter(Boolean).map((note) => ` \u00b7 ${note}`)),
  ];
  return section(summary, isOpen, () => [story(run), ...player(run, report.pictures)]);
}

function overviewSection({ overview, frame_count: total, runs, pictures }) {
  const frames = overview.map((number) => ({ index: number, number, moves: [] }));
  const summary = [html("b", {}, "Overview"), html("span", { class: "hint" }, extent(frames.length, total))];
  return section(summary, !runs.length, () => player({ frames }, pictures));
}

const opened = report.runs.toSorted((a, b) => b.suspect - a.suspect).slice(0, OPEN_AT_FIRST);
document.title = byId("title").textContent = `Replay of ${report.source}`;
byId("totals").textContent =
  `${counted(report.frame_count, "frame")} and ${counted(report.runs.length, "run")}, ` +
  `with the profile ${report.profile}. ${report.cut_short ? "The recording was cut short. " : ""}` +
  "Hold a picture down to hide its marks.";
byId("legend").append(...legend());
report.runs.forEach((run, index) => byId("sections").append(runSection(run, index, opened.includes(run))));
byId("sections").append(overviewSection(report));
