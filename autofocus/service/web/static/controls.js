// Buttons, keys and the simulator's slider. A key presses the control that names it in `data-key`.

import { byId } from "./dom.js";
import { post } from "./link.js";

const each = (selector, bind) => document.querySelectorAll(selector).forEach(bind);

function pressKey(event) {
  const adjustsSlider = event.target.type === "range" && event.key.startsWith("Arrow");
  if (event.ctrlKey || event.metaKey || event.altKey || adjustsSlider) return;
  const name = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const key = event.shiftKey && name.startsWith("Arrow") ? `Shift+${name}` : name;
  const control = [...document.querySelectorAll("[data-key]")].find((c) => c.dataset.key === key);
  if (!control || control.hidden || (event.repeat && !control.dataset.steps)) return;
  if (key === "Escape" && byId("help").matches(":popover-open")) return;
  event.preventDefault();
  control.click();
}

export function showSubjectDistance(dioptres) {
  byId("simulator").hidden = dioptres === null;
  if (dioptres === null) return;
  byId("distance").value = -dioptres; // so that near is on the left
  byId("distance-text").value = dioptres ? `${(1 / dioptres).toFixed(2)} m` : "infinity";
}

// One request at a time, and always ending on the slider's last value.
function bindSlider(slider, tell) {
  let sending = false;
  slider.oninput = async () => {
    showSubjectDistance(-slider.valueAsNumber);
    if (sending) return;
    sending = true;
    for (let sent; sent !== slider.value; ) {
      sent = slider.value;
      const reply = await post("subject", { dioptres: -sent });
      if (!reply.ok) tell(reply.error.message);
    }
    sending = false;
  };
}

export function bindControls(actions, tell) {
  byId("focus").onclick = () => actions.focus();
  byId("nearest").onclick = () => actions.focus("auto");
  byId("shutter").onclick = () => actions.shoot();
  byId("shoot-anyway").onclick = () => actions.shoot(true);
  byId("stack").onclick = () => actions.stack();
  byId("pause").onclick = () => actions.togglePause();
  byId("cancel").onclick = () => actions.cancel();
  byId("dismiss").onclick = () => tell();
  byId("precise").onchange = ({ target }) => (actions.precise = target.checked);
  each("[data-mode]", (button) => (button.onclick = () => actions.setMode(button.dataset.mode)));
  each("[data-steps]", (button) => (button.onclick = () => actions.nudge(+button.dataset.steps)));
  bindSlider(byId("distance"), tell);
  document.onkeydown = pressKey;
}
