// The live page: each of the daemon's events, and what it changes on the screen.

import { Actions } from "./actions.js";
import { bindControls, showSubjectDistance } from "./controls.js";
import { byId } from "./dom.js";
import { listen } from "./link.js";
import { legend, subjectBlurPx } from "./overlay.js";
import { blurPlot, searchPlot } from "./plots.js";
import { Viewfinder } from "./viewfinder.js";
import * as wording from "./wording.js";

const TRACE_S = 10;
const TRACE_REDRAW_S = 0.1;

const actions = new Actions(tell);
const viewfinder = new Viewfinder(byId("viewfinder"), (region) => {
  viewfinder.showSubject(region);
  actions.focus(region);
});
const trace = { points: [], moves: [], drawnS: 0 };
let foundRegion = null;

function tell(message = "", offersShot = false) {
  byId("notice").hidden = !message;
  byId("notice-text").textContent = message;
  byId("shoot-anyway").hidden = !offersShot;
}

function cover(obstacle) {
  if (obstacle) byId("viewfinder").classList.remove("magnified");
  byId("cover").hidden = !obstacle;
  [byId("cover-title").textContent, byId("cover-text").textContent] = obstacle ?? ["", ""];
}

function showState(state) {
  actions.state = state;
  const obstacle = wording.obstacle(state);
  cover(obstacle);
  document.body.dataset.state = obstacle ? "absent" : state.state;
  document.body.dataset.activity = state.activity;
  byId("headline").textContent = wording.headline(state);
  byId("advice").textContent = obstacle ? "" : wording.advice(state);
  byId("equipment").textContent = wording.equipment(state);
  byId("pause").hidden = state.mode !== "continuous";
  byId("pause").textContent = state.pause_state === "running" ? "Pause" : "Resume";
  for (const button of document.querySelectorAll("[data-mode]")) {
    button.setAttribute("aria-pressed", button.dataset.mode === state.mode);
  }
  showSubject(state);
}

// Which subject is the nearest is known only once the search has ended.
function showSubject(state) {
  const isFound = state?.region === "auto" && state.state !== "scanning";
  viewfinder.showSubject(isFound ? foundRegion : state?.region);
}

function showLoss() {
  cover(["No connection", "The daemon has stopped or is out of reach. This page keeps trying."]);
  document.body.dataset.state = "absent";
  byId("headline").textContent = "Not connected";
  byId("advice").textContent = byId("equipment").textContent = "";
}

function showMarks(marks) {
  viewfinder.showMarks(marks);
  const [blurPx, nowS] = [subjectBlurPx(marks, viewfinder.subject), marks.time];
  trace.points.push([nowS, blurPx]);
  if (Math.abs(nowS - trace.drawnS) < TRACE_REDRAW_S) return;
  const [from, isRecent] = [nowS - TRACE_S, ([at]) => at >= nowS - TRACE_S && at <= nowS];
  trace.points = trace.points.filter(isRecent);
  trace.moves = trace.moves.filter(isRecent);
  trace.drawnS = nowS;
  const ends = [`${TRACE_S} s ago`, "now"];
  byId("trace").replaceChildren(blurPlot({ ...trace, from, to: nowS, ends }));
  byId("blur").textContent = blurPx === null ? "no detail" : `${blurPx.toFixed(1)} px`;
}

function showMove({ time, moved }) {
  trace.moves = [...trace.moves.filter(([at]) => at >= time - TRACE_S), [time, moved.steps]];
}

function showSearch(search) {
  byId("outcome").textContent = wording.outcome(search);
  byId("search").replaceChildren(search.decisions?.length ? searchPlot(search.decisions) : "");
  foundRegion = search.region;
  showSubject(actions.state);
}

function showPhoto({ files, time }) {
  const [link, thumbnail] = [byId("photo"), byId("thumbnail")];
  link.hidden = false;
  link.title = files.join("\n");
  byId("photo-name").textContent = files[0].split("/").at(-1);
  thumbnail.hidden = !files.some((file) => /\.jpe?g$/i.test(file));
  if (thumbnail.hidden) link.removeAttribute("href");
  else link.href = thumbnail.src = `photo.jpg?taken=${time}`;
}

byId("legend").append(...legend());
bindControls(actions, tell);
listen({
  frame: (jpeg) => viewfinder.showFrame(jpeg),
  marks: showMarks,
  state: showState,
  move: showMove,
  magnify: ({ region, done }) => byId("viewfinder").classList.toggle("magnified", !!region && done),
  run_ended: showSearch,
  search: showSearch,
  photo: showPhoto,
  subject: ({ dioptres }) => showSubjectDistance(dioptres),
  lost: showLoss,
});
