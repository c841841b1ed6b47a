// The live picture, its overlay, and choosing a subject on it by click or drag.

import { clamp } from "./dom.js";
import { Overlay } from "./overlay.js";

const CLICK_SIZE = [0.15, 0.225];
const LEAST_SIDE = 0.05;
const LEAST_DRAG_PX = 10;

function around([x, y], [width, height]) {
  const start = (centre, side) => clamp(centre - side / 2, 0, 1 - side);
  return [start(x, width), start(y, height), width, height];
}

function between(first, second) {
  const centre = first.map((start, axis) => (start + second[axis]) / 2);
  const size = first.map((start, axis) => Math.max(Math.abs(second[axis] - start), LEAST_SIDE));
  return around(centre, size);
}

export class Viewfinder {
  subject = null;
  #overlay = new Overlay();
  #element;
  #canvas;
  #press = null;

  constructor(element, onChoose) {
    this.#element = element;
    this.#canvas = element.querySelector("canvas");
    this.#canvas.after(this.#overlay.element);
    this.#resize(this.#canvas);

    this.#canvas.onpointerdown = (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      this.#canvas.setPointerCapture(event.pointerId);
      this.#press = event;
    };
    this.#canvas.onpointermove = (event) => {
      if (this.#continues(event)) this.#overlay.showSubject(this.#chosen(event));
    };
    this.#canvas.onpointerup = (event) => {
      if (this.#continues(event)) onChoose(this.#chosen(event));
    };
    this.#canvas.onlostpointercapture = () => {
      this.#press = null;
      this.showSubject(this.subject);
    };
  }

  async showFrame(jpeg) {
    const picture = await createImageBitmap(jpeg);
    if (picture.width !== this.#canvas.width || picture.height !== this.#canvas.height) {
      this.#resize(picture);
    }
    this.#canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
    this.#element.classList.add("live");
  }

  showMarks(marks) {
    this.#overlay.showMarks(marks);
  }

  showSubject(subject) {
    this.subject = subject;
    if (!this.#press) this.#overlay.showSubject(subject);
  }

  #resize({ width, height }) {
    Object.assign(this.#canvas, { width, height });
    this.#element.style.setProperty("--aspect", width / height);
    this.#overlay.resize(width, height);
    this.showSubject(this.subject);
  }

  #continues(event) {
    return event.pointerId === this.#press?.pointerId;
  }

  #chosen(event) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    const place = ({ clientX, clientY }) => [
      clamp((clientX - left) / width, 0, 1),
      clamp((clientY - top) / height, 0, 1),
    ];
    const press = this.#press;
    const dragPx = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY);
    return dragPx < LEAST_DRAG_PX ? around(place(press), CLICK_SIZE) : between(place(press), place(event));
  }
}
