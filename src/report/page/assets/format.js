// How figures and names are written.

/** @typedef {number | null | undefined} Figure */

export const NONE = "–";

/**
 * Rounds an exact tie to the even digit, as the terminal does. `toFixed` alone rounds it up.
 * @param {Figure} value
 */
export function fixed(value, decimals = 1) {
  if (typeof value !== "number") return NONE;
  const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const even = (2 * Math.round((value * 10 ** decimals) / 2)) / 10 ** decimals;
  return (isTie ? even : value).toFixed(decimals).replace("-", "−");
}

/** @param {Figure} value */
export function signed(value, decimals = 1) {
  return (typeof value === "number" && value > 0 ? "+" : "") + fixed(value, decimals);
}

/**
 * With no more decimals than it needs.
 * @param {Figure} value
 */
export function brief(value) {
  if (typeof value !== "number") return NONE;
  return Number.isInteger(value) ? whole(value) : fixed(value, Math.abs(value) < 1 ? 2 : 1);
}

const GROUPED = new Intl.NumberFormat("en");

/** @param {number} count */
export function whole(count) {
  return GROUPED.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number[] | null} ends */
export function range(ends, write = fixed) {
  return ends ? `${write(ends[0])} to ${write(ends[1])}` : NONE;
}

/** @param {Figure} count */
export function tokens(count) {
  if (typeof count !== "number") return NONE;
  if (count < 10_000) return whole(count);
  return count < 999_500 ? `${fixed(count / 1e3, 0)}k` : `${fixed(count / 1e6)}M`;
}

/** @param {Figure} usd */
export function dollars(usd) {
  return typeof usd === "number" ? `$${fixed(usd, usd > 0 && usd < 0.1 ? 4 : 2)}` : NONE;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${seconds.toFixed(1)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/**
 * The reader's local time, with its zone. An imported file that has no time is dated 1970.
 * @param {string} time
 */
export function moment(time) {
  const date = new Date(time);
  if (!(date.getTime() > 0)) return "undated";
  return date.toLocaleString("en-GB", { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
}

/**
 * `missed_block` as "Missed block".
 * @param {string} name
 */
export function worded(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replace(/[_.]/g, " ");
}

/**
 * A task's settings in one line.
 * @param {Record<string, unknown>} settings
 */
export function settingsLine(settings) {
  /** @type {(value: unknown) => string} */
  const plain = (value) => (value && typeof value === "object" ? String(Object.values(value)[0]) : String(value));
  const given = Object.entries(settings).filter(([, value]) => value !== null && value !== false);
  return given.map(([name, value]) => name.replaceAll("_", " ") + (value === true ? "" : ` ${plain(value)}`)).join(" · ");
}
