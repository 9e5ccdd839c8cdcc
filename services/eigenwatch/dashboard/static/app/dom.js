// Building elements. Text only ever becomes text nodes, so no name can turn into markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(create, selector, attributes, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const h = (selector, attributes = {}, ...children) =>
  build((tag) => document.createElement(tag), selector, attributes, children);

export const svg = (selector, attributes = {}, ...children) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, attributes, children);

export const show = (parent, ...children) => parent.replaceChildren(...present(children));

/** Text in which `backticks` mark commands. */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** Repeats `work` while the page is in view. A failure leaves what is shown, and the next turn tries again. */
export function every(signal, seconds, work) {
  setTimeout(async () => {
    if (signal.aborted) return;
    if (!document.hidden) await work().catch(() => {});
    every(signal, seconds, work);
  }, seconds * 1000);
}
