// The daemon's state in a photographer's words. Causes and cures are the daemon's own messages.

import { counted } from "./dom.js";

const ACTIVITIES = {
  measuring: "Measuring the lens",
  capture: "Taking a photograph",
  stack: "Shooting a stack",
  positions: "Moving the lens",
};
const STATES = { idle: "Ready", scanning: "Focusing", focused: "In focus", failed: "Not in focus" };
const MODES = {
  manual: "The lens moves only when you nudge it.",
  single: "Click or drag on the picture to focus there.",
  continuous: "The lens follows whatever is in the brackets.",
};

export function headline({ connected, problem, activity, state, mode, pause_state: pause }) {
  if (!connected) return "No camera";
  if (problem) return "No picture";
  if (state === "scanning") return STATES.scanning;
  if (activity in ACTIVITIES) return ACTIVITIES[activity];
  if (pause === "paused") return "Paused";
  return mode === "manual" ? "Manual focus" : STATES[state];
}

export function advice({ activity, message, lens_problem: lensProblem, mode, pause_state: pause }) {
  if (activity === "measuring") return "A new lens is run through its travel once, and put back.";
  if (activity === "stack") return "The lens scans from near to far, and then shoots each depth.";
  if (message) return message;
  if (lensProblem) return `The lens is not measured yet. ${lensProblem.message}`;
  return pause === "paused" ? "The lens holds still until you resume." : MODES[mode];
}

// What covers the picture when there is none to show: a title and a text, or null.
export function obstacle(state) {
  if (state.problem) return [headline(state), state.problem.message];
  return state.connected ? null : ["Looking for the camera", "Plug it in and switch it on."];
}

export function equipment({ camera, connected, profile }) {
  if (!connected) return "";
  return [camera?.body, camera?.lens, `profile ${profile}`].filter(Boolean).join(" \u00b7 ");
}

export function outcome({ reason, moves, seconds }) {
  const ending = reason ? `Stopped (${reason.replaceAll("_", " ")})` : "Focused";
  const effort = moves === undefined ? "" : ` after ${counted(moves, "move")}`;
  return ending + effort + (seconds === undefined ? "" : `, ${seconds.toFixed(2)} s`);
}
