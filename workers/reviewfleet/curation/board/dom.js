// Elements are only built here, and strings only ever become text nodes.
const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "click") element.addEventListener("click", value);
    else element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

const tag = (word) => make("span", { class: `tag ${word}` }, word);
const fill = (id, ...children) => byId(id).replaceChildren(...children.filter(Boolean));
const say = (...parts) => fill("message", ...parts);
const button = (label, click, attributes = {}) => make("button", { click, ...attributes }, label);
const soft = (text) => make("span", { class: "soft" }, text);

// A long list shows its start, and more on request.
function paged(items, draw, size) {
  const more = button(`Show more (${number(items.length - size)} left)`, () => more.replaceWith(...paged(items.slice(size), draw, 4 * size)), { class: "link more" });
  return [...items.slice(0, size).map(draw), ...(items.length > size ? [more] : [])];
}

function recall(key, otherwise, storage = "localStorage") {
  try { return JSON.parse(window[storage].getItem(`reviewfleet:${key}`)) ?? otherwise; } catch { return otherwise; }
}

function remember(key, value, storage = "localStorage") {
  try { window[storage].setItem(`reviewfleet:${key}`, JSON.stringify(value)); return true; } catch { return false; }
}

function warn(...parts) {
  fill("warning", ...parts);
  byId("warning").hidden = !parts.length;
}
