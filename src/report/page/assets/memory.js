// What the browser keeps for the reader: the theme, and the place on each page of its history.

/**
 * Where the reader is on a page.
 * @typedef {object} Place
 * @property {number} top
 * @property {Record<string, boolean>} folds Whether each is open, by its name.
 * @property {number[][]} scrolls Of each text and table that scrolls by itself.
 * @property {string} focus A selector, or nothing.
 */

const THEME_KEY = "evalrun.theme";
const SCROLLERS = "pre, .scrolls";

/**
 * Uses a storage. A browser may refuse it, as in the sandbox in which a CI service shows a file.
 * @template T
 * @param {() => T} use
 */
function ifAllowed(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

export function restoreTheme() {
  document.documentElement.style.colorScheme = ifAllowed(() => localStorage.getItem(THEME_KEY)) ?? "";
}

export function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  ifAllowed(() => localStorage.setItem(THEME_KEY, style.colorScheme));
}

/**
 * Each fold under a name that it keeps when the page gains other folds, or the counts in its summary change.
 * @param {Element} content
 * @returns {[string, HTMLDetailsElement][]}
 */
function namedFolds(content) {
  const counts = new Map();
  return [...content.querySelectorAll("details")].map((fold) => {
    const summary = fold.firstElementChild?.textContent?.replace(/^[\d,]+ \w+|,.*/g, "");
    counts.set(summary, (counts.get(summary) ?? 0) + 1);
    return [`${counts.get(summary)} ${summary}`, fold];
  });
}

/** @param {Element} content */
export function foldsIn(content) {
  return Object.fromEntries(namedFolds(content).map(([name, fold]) => [name, fold.open]));
}

/**
 * @param {Element} content
 * @param {Place["folds"]} folds
 */
export function restoreFolds(content, folds) {
  for (const [name, fold] of namedFolds(content)) fold.open = folds[name] ?? fold.open;
}

/**
 * @param {Element} content
 * @returns {Place}
 */
export function placeIn(content) {
  const attribute = ["id", "href", "data-step"].find((name) => document.activeElement?.hasAttribute(name));
  return {
    top: scrollY,
    folds: foldsIn(content),
    scrolls: [...content.querySelectorAll(SCROLLERS)].map((it) => [it.scrollLeft, it.scrollTop]),
    focus: attribute ? `[${attribute}="${CSS.escape(document.activeElement?.getAttribute(attribute) ?? "")}"]` : "",
  };
}

/**
 * @param {HTMLElement} content
 * @param {Place} place
 */
export function returnTo(content, { top, folds, scrolls, focus }) {
  restoreFolds(content, folds);
  content.querySelectorAll(SCROLLERS).forEach((it, index) => scrolls[index]?.some(Boolean) && it.scrollTo(scrolls[index][0], scrolls[index][1]));
  if (scrollY !== top) scrollTo(0, top);
  if (focus) /** @type {HTMLElement} */ (document.querySelector(focus) ?? content).focus({ preventScroll: true });
}

/**
 * The name of the history's present entry, which it keeps over Back, Forward and a reload.
 * @returns {string}
 */
export function historyEntry() {
  if (!history.state) ifAllowed(() => history.replaceState(`evalrun.place.${Math.random()}`, ""));
  return history.state ?? location.hash;
}

/**
 * @param {string} entry
 * @param {Place} place
 */
export function savePlace(entry, place) {
  ifAllowed(() => sessionStorage.setItem(entry, JSON.stringify(place)));
}

/**
 * @param {string} entry
 * @returns {?Place}
 */
export function savedPlace(entry) {
  return ifAllowed(() => JSON.parse(sessionStorage.getItem(entry) ?? "null"));
}
