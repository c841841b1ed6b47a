// What the page's controls ask of the daemon.

import { counted } from "./dom.js";
import { ask } from "./link.js";

// Somebody is watching and can cancel, so a hard subject gets longer than the default.
const FOCUS_TIMEOUT_S = 10;

export class Actions {
  state = null;
  precise = false;
  #tell;
  #nudged = false;
  #busy = new Set();

  // `tell(message, offersShot)` shows a message; with no message, it clears the last.
  constructor(tell) {
    this.#tell = tell;
  }

  async focus(region = this.state?.region) {
    if (this.state?.mode === "manual") {
      await this.#send("mode", { mode: "manual", region });
      this.#tell("Autofocus is off in manual mode. Nudge the lens, or choose Single.");
      return;
    }
    // A new subject replaces a search under way, but never somebody's photograph or stack.
    if (this.state?.activity === "focus") await ask("cancel");
    this.#nudged = false;
    await this.#send("focus", { region, precise: this.precise, timeout: FOCUS_TIMEOUT_S });
    if (this.state?.pause_state === "paused") await ask("resume");
  }

  async nudge(steps) {
    this.#nudged = true;
    const reply = await this.#sendAlone("drive", { steps });
    if (reply?.hit_stop) this.#tell(`The lens is at its ${steps < 0 ? "near" : "far"} limit.`);
  }

  // Focus set by hand is kept for the shot.
  async shoot(asItIs = this.#nudged) {
    const reply = await this.#sendAlone("capture", {
      region: this.state?.region,
      focus: asItIs ? "never" : "if_needed",
      precise: this.precise,
      focus_timeout: FOCUS_TIMEOUT_S,
    });
    if (reply?.shot === false) this.#tell(`No photograph was taken. ${reply.focus.message}`, true);
  }

  // A stack takes one rectangle, so with any other subject it is of the whole frame.
  async stack() {
    const region = this.state?.region;
    const reply = await this.#sendAlone("stack", Number.isFinite(region?.[0]) ? { region } : {});
    if (reply?.ok) this.#tell(`Saved ${counted(reply.positions.length, "shot")} in ${reply.folder}`);
  }

  setMode(mode) {
    this.#nudged = false;
    return this.#send("mode", { mode });
  }

  togglePause() {
    this.#nudged = false;
    return this.#send(this.state?.pause_state === "running" ? "pause" : "resume");
  }

  cancel() {
    return this.#send("cancel");
  }

  async #send(command, fields) {
    this.#tell();
    const reply = await ask(command, fields);
    if (!reply.ok) this.#tell(reply.error.message);
    return reply;
  }

  // A held key must not queue work that goes on after its release.
  async #sendAlone(command, fields) {
    if (this.#busy.has(command)) return null;
    this.#busy.add(command);
    const reply = await this.#send(command, fields);
    this.#busy.delete(command);
    return reply;
  }
}
