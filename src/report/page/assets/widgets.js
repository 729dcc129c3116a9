// The small parts that all views are made of.

import { statusOf } from "./data.js";
import { fill, html, icon } from "./dom.js";
import { whole, worded } from "./format.js";
import { recall, remember, varied } from "./route.js";

/** @import { EpisodeSummary, Gate, Heading } from "./data.js" */
/** @import { Attributes, Content, IconName } from "./dom.js" */
/** @import { Route } from "./route.js" */

const PAGE_SIZE = 50;
/** The characters that fit into a closed menu which shares a phone's line with another. */
const SHORT_CHOICE = 22;
/** And into one that has the line to itself. */
const LONG_CHOICE = 36;

/**
 * Each state has a shape as well as a colour.
 * @type {Map<string, [string, IconName]>}
 */
const STATES = new Map([
  ["complete", ["good", "check"]],
  ["passed", ["good", "check"]],
  ["win", ["good", "check"]],
  ["held", ["good", "check"]],
  ["solved", ["good", "check"]],
  ["won", ["good", "up"]],
  ["beaten", ["plain", "down"]],
  ["improved", ["good", "up"]],
  ["failed", ["bad", "cross"]],
  ["loss", ["bad", "cross"]],
  ["not_solved", ["bad", "cross"]],
  ["stopped", ["bad", "alert"]],
  ["killed", ["bad", "alert"]],
  ["missing", ["bad", "cross"]],
  ["regressed", ["bad", "down"]],
  ["forfeit", ["warn", "alert"]],
  ["fault", ["warn", "alert"]],
  ["unfinished", ["warn", "alert"]],
  ["no_contact", ["warn", "alert"]],
  ["incomplete", ["warn", "alert"]],
  ["incomparable", ["bad", "alert"]],
  ["unchecked", ["warn", "alert"]],
  ["inconclusive", ["warn", "alert"]],
  ["trial", ["warn", "alert"]],
  ["draw", ["plain", "equal"]],
  ["same", ["plain", "equal"]],
  ["running", ["busy", "play"]],
  ["playing", ["busy", "play"]],
  ["waiting", ["plain", "clock"]],
]);

/** @param {string} state */
export function badge(state, text = worded(state)) {
  const [tone, shape] = STATES.get(state) ?? ["plain"];
  return html(`span.badge.${tone}`, {}, shape && icon(shape), text);
}

/**
 * How an episode stands, and whether a puzzle is solved. An outcome that says less is left out.
 * @param {EpisodeSummary} entry
 */
export function statesOf({ state, isSolved }) {
  if (isSolved === null) return [state];
  return [isSolved ? "solved" : "not_solved", ...(state === "answered" ? [] : [state])];
}

/** @param {Heading & {verdicts?: ?Gate}} run */
export function statusBadges(run) {
  const status = statusOf(run);
  // A run of an earlier release stored no verdict, and gets one when it is opened.
  const gate = status === "complete" && (run.verdicts?.outcome ?? run.gate_outcome);
  return [
    gate === "failed" ? badge("failed", "Gate failed") : badge(status),
    gate === "unchecked" && badge("unchecked", "Gate unchecked"),
    run.limit !== null && badge("trial", `Trial, --limit ${run.limit}`),
    run.shard && badge("shard", `Shard ${run.shard}`),
  ];
}

/**
 * Sentences that were written for a terminal too, with what stands in backticks as code.
 * @param {string | null | undefined} text
 */
export function prose(text) {
  return (text ?? "").split(/`([^`\n]+)`/).map((piece, place) => (place % 2 ? html("code", {}, piece) : piece));
}

/** @param {Content} content */
function proseIfText(content) {
  return typeof content === "string" ? prose(content) : content;
}

/** @param {string} text */
export function noteLine(text) {
  return html("p.muted", {}, prose(text));
}

/** @param {...Content} content */
export function notice(...content) {
  return html("p.notice", { role: "note" }, icon("alert"), html("span", {}, ...content.map(proseIfText)));
}

/** @param {...Content} content */
export function emptyState(...content) {
  return html("p.empty", {}, ...content.map(proseIfText));
}

/**
 * @param {Content} title
 * @param {Content} subtitle
 * @param {...Content} content
 */
export function card(title, subtitle, ...content) {
  const heading = html("header", {}, html("h2", {}, title), subtitle && html("p.muted", {}, proseIfText(subtitle)));
  return html("section.card", {}, heading, ...content);
}

/**
 * @param {string} label
 * @param {Content} value
 * @param {Content} [remark]
 */
export function tile(label, value, remark) {
  return html("div.tile", {}, html("dt", {}, label), html("dd", {}, value, remark && html("small", {}, remark)));
}

/**
 * @param {Content} summary
 * @param {Content} content
 */
export function folded(summary, content, open = false) {
  return html("details", { open }, html("summary", {}, summary), content);
}

/** @param {{player: string, prompt: ?string}} row */
export function rowName(row) {
  return row.prompt ? `${row.player} · ${row.prompt}` : `${row.player} (control)`;
}

/**
 * A player above its prompt.
 * @param {{player: string, prompt: ?string, name?: string}} row
 * @param {string} [href]
 */
export function who(row, href) {
  const name = html(href ? "a" : "span", { href, title: row.name }, row.player);
  return html("span.who", {}, name, html("small", {}, row.prompt ?? "control"));
}

/**
 * @template T
 * @typedef {{heading: Content, cell: (item: T) => Content, kind?: string, attributes?: Attributes}} Column
 */

/**
 * @template T
 * @param {T[]} items
 * @param {(Column<T> | false)[]} columns `kind` is a class, such as `figure`. The first names the item.
 */
export function table(items, columns, kind = "") {
  const shown = columns.filter((column) => column !== false);
  const head = shown.map((it) => html(`th.${it.kind ?? ""}`, { scope: "col", ...it.attributes }, it.heading));
  const body = items.map((item) => {
    const cells = shown.map((it, place) => {
      return html(`${place ? "td" : "th"}.${it.kind ?? ""}`, { scope: !place && "row" }, it.cell(item));
    });
    return html("tr", {}, cells);
  });
  const element = html(`table.${kind}`, {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
  return html("div.scrolls", {}, element);
}

/**
 * A labelled list of choices. Where it is narrow, a long choice is written out below it, since
 * the ids of models often differ only at their ends.
 * @param {string} id
 * @param {string} label
 * @param {[string | number, string][]} options Each value with its text.
 * @param {string | number} chosen
 * @param {(value: string) => void} choose
 */
export function selectField(id, label, options, chosen, choose) {
  const items = options.map(([value, text]) => html("option", { value, selected: `${value}` === `${chosen}` }, text));
  const select = /** @type {HTMLSelectElement} */ (html("select", { id }, items));
  const inFull = html("small.in-full", { "aria-hidden": true });
  const writeOut = () => {
    const text = select.selectedOptions[0]?.text ?? "";
    fill(inFull, text.length > LONG_CHOICE && text);
  };
  select.addEventListener("change", () => {
    writeOut();
    choose(select.value);
  });
  writeOut();
  const isWide = options.some(([, text]) => text.length > SHORT_CHOICE);
  return html(`div.field.${isWide ? "wide" : ""}`, {}, html("label", { for: id }, label), select, inFull);
}

/**
 * A menu that sets one parameter of the address.
 * @param {Route} route
 * @param {string} name
 * @param {string} label
 * @param {[string | number, string][]} options Each value with its text.
 * @param {{chosen?: string | number, resets?: string[]}} [more] `resets` are parameters that depend on this one.
 */
export function menu(route, name, label, options, { chosen = route.query[name] ?? "", resets = [] } = {}) {
  return selectField(`menu-${name}`, label, options, chosen, (value) => {
    location.hash = varied(route, { ...Object.fromEntries(resets.map((it) => [it, null])), [name]: value });
  });
}

/**
 * The `page` of a link to the item at this place in a list. The first page needs none.
 * @param {number} place
 */
export function pageOf(place) {
  return place >= PAGE_SIZE ? Math.floor(place / PAGE_SIZE) + 1 : null;
}

/**
 * The items on the address's page, and the links to other pages.
 * @template T
 * @param {Route} route
 * @param {T[]} items
 * @returns {[T[], HTMLElement | false]}
 */
export function paged(route, items) {
  const pages = Math.ceil(items.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(pages, Math.floor(Number(route.query.page)) || 1));
  const [from, to] = [(page - 1) * PAGE_SIZE, Math.min(page * PAGE_SIZE, items.length)];
  /** @type {(shape: IconName, target: number) => HTMLElement} */
  const turn = (shape, target) => {
    const href = target >= 1 && target <= pages && target !== page && varied(route, { page: target });
    return iconLink(shape, `${worded(shape)} page`, href);
  };
  const count = html("span", {}, `${whole(from + 1)}–${whole(to)} of ${whole(items.length)}`);
  const links = [turn("first", 1), turn("previous", page - 1), count, turn("next", page + 1), turn("last", pages)];
  return [items.slice(from, to), pages > 1 && html("nav.pager", { "aria-label": "Pages" }, links)];
}

/**
 * @param {IconName} shape
 * @param {string} label
 * @param {string | false | undefined} href Without one it is disabled.
 */
export function iconLink(shape, label, href) {
  const attributes = { href, role: "link", title: label, "aria-label": label, "aria-disabled": !href };
  return html("a.button.square", { id: label.replaceAll(" ", "-"), ...attributes }, icon(shape));
}

/**
 * Buttons of which one is pressed.
 * @param {string} label
 * @param {[string, string][]} options Each value with its text.
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function switches(label, options, chosen, choose) {
  const buttons = options.map(([value, text], place) => {
    const click = () => {
      buttons.forEach((button, other) => button.setAttribute("aria-pressed", String(other === place)));
      choose(value);
    };
    return html("button", { type: "button", "aria-pressed": String(value === chosen), click }, text);
  });
  return html("div.switches", { role: "group", "aria-label": label }, buttons);
}

/**
 * Switches whose choice stands in the address. If it holds one already, `choose` is called at once.
 * @param {string} name The parameter.
 * @param {string} label
 * @param {[string, string][]} options
 * @param {string} usual
 * @param {(value: string) => void} choose
 */
export function linkedSwitches(name, label, options, usual, choose) {
  const [chosen] = options.find(([value]) => value === recall(name)) ?? [usual];
  if (chosen !== usual) choose(chosen);
  return switches(label, options, chosen, (value) => {
    remember({ [name]: value === usual ? null : value });
    choose(value);
  });
}
