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
