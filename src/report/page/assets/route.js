// The address after `#` says what is shown, as in `#episode?run=ID&row=0&case=mate-007&round=1`.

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
 * @param {string} home The address that stands for an empty one.
 * @returns {Route}
 */
export function currentRoute(home) {
  const [view, query] = (location.hash.slice(1) || home).split(/\?(.*)/s);
  return { view, query: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * The link to the same view with some parameters changed, on its first page.
 * @param {Route} route
 * @param {Parameters} changes
 */
export function varied(route, changes) {
  return link(route.view, { ...route.query, page: null, ...changes });
}
