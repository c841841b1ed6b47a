// Building elements. Strings become text nodes, so nothing from a camera or a file is ever markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const signed = (number) => (number < 0 ? `\u2212${-number}` : `+${number}`);
