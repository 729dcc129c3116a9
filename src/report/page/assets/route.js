// The address after `#` says what is shown, as in `#episode?run=ID&row=0&case=mate-007&round=1`.
// It also holds what the reader has chosen there, which a reload, Back and a live redraw then keep.

/** @typedef {Record<string, string | number | null | undefined>} Parameters */
/** @typedef {{view: string, query: Record<string, string | undefined>}} Route */

/**
 * @param {string} view
 * @param {Parameters} [parameters] Empty ones are left out.
 */
export function link(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  const query = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return `#${view}${query && "?"}${query}`;
}

/**
 * @param {string} home The address that stands for one with no view.
 * @returns {Route}
 */
export function currentRoute(home) {
  const [[view, query], [homeView, homeQuery]] = [location.hash.slice(1), home].map((address) => address.split(/\?(.*)/s));
  const parameters = new URLSearchParams(view ? query : `${homeQuery ?? ""}&${query ?? ""}`);
  return { view: view || homeView, query: Object.fromEntries(parameters) };
}

/**
 * The link to the same view with some parameters changed, on its first page and with no step chosen.
 * @param {Route} route
 * @param {Parameters} changes
 */
export function varied(route, changes) {
  const kept = Object.entries(route.query).filter(([name]) => name !== "page" && !name.startsWith("step"));
  return link(route.view, { ...Object.fromEntries(kept), ...changes });
}

/**
 * A parameter as it is now, which `remember` may have changed since the view was built.
 * @param {string} name
 */
export function recall(name) {
  return currentRoute("").query[name];
}

/**
 * Writes choices into the address, with no redraw and no new entry in the history.
 * @param {Parameters} changes
 */
export function remember(changes) {
  const { view, query } = currentRoute("");
  try {
    history.replaceState(history.state, "", link(view, { ...query, ...changes }));
  } catch {
    // Some browsers refuse many changes in a short time. The next one catches up.
  }
}
