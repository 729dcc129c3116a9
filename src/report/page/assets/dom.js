// Builds elements. Strings only ever become text nodes and attribute values, never markup.

/** @typedef {Node | string | number | false | null | undefined} Piece */
/** @typedef {Piece | Piece[] | Piece[][]} Content */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {...Content} content
 */
export function fill(element, ...content) {
  const pieces = content.flat(2).filter((piece) => piece || piece === 0);
  element.replaceChildren(...pieces.map((piece) => (piece instanceof Node ? piece : String(piece))));
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string[]} classes
 * @param {Attributes} attributes A function listens to the event of that name; `--name` is a CSS variable.
 * @param {Content[]} content
 */
function populate(element, classes, attributes, content) {
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === false || value === null || value === undefined) continue;
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : String(value));
  }
  fill(element, ...content);
}

/**
 * @param {string} selector A tag and its classes, as in `p.note`.
 * @param {Attributes} [attributes]
 * @param {...Content} content
 */
export function html(selector, attributes = {}, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  populate(element, classes, attributes, content);
  return element;
}

/**
 * @param {string} selector
 * @param {Attributes} [attributes]
 * @param {...Content} content
 */
export function svg(selector, attributes = {}, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  populate(element, classes, attributes, content);
  return element;
}

const ICONS = {
  first: "M4 3v10M12 3 7 8l5 5",
  previous: "M10 3 5 8l5 5",
  next: "m6 3 5 5-5 5",
  last: "M12 3v10M4 3l5 5-5 5",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3v10M10.5 3v10",
  check: "m3 8.5 3.5 3.5L13 4.5",
  cross: "m4 4 8 8M12 4l-8 8",
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  equal: "M3.5 6h9M3.5 10h9",
  alert: "M8 3v6M8 12.5v.1",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 5v3l2 1.5",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 2v12M10.5 3v10",
};

/** @typedef {keyof typeof ICONS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: ICONS[name] }));
}
