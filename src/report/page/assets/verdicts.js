// A verdict with its figures, against a baseline or between two rows of a run.

import { html } from "./dom.js";
import { fixed, range } from "./format.js";
import { metricChange, metricLabel, metricValue } from "./metrics.js";
import { badge, prose, table } from "./widgets.js";

/** @import { Finding, Metric } from "./data.js" */
/** @import { Content } from "./dom.js" */
/** @import { Column } from "./widgets.js" */

/**
 * A table whose rows become blocks on a narrow screen, where each figure carries its heading.
 * @template T
 * @param {T[]} items
 * @param {(Column<T> | false)[]} columns
 */
export function stackedTable(items, columns) {
  /** @type {(column: Column<T>) => Column<T>} */
  const labelled = (column) => ({ ...column, cell: (item) => html("div", { "data-heading": String(column.heading) }, column.cell(item)) });
  return table(items, columns.map((column) => (column && column.kind === "figure" ? labelled(column) : column)), "stacked");
}

/** @param {?number} p */
function pValue(p) {
  return p !== null && p < 0.001 ? "< 0.001" : fixed(p, 3);
}

/**
 * @template {Finding} T
 * @param {T[]} findings
 * @param {object} parts
 * @param {(finding: T) => Content} parts.name
 * @param {(finding: T) => Metric} parts.metric
 * @param {(finding: T) => Content} parts.remarks
 */
export function verdictTable(findings, { name, metric, remarks }) {
  /** @param {T} it */
  const difference = (it) => {
    const interval = it.interval && (it.changed > 0 ? range(it.interval, (end) => metricChange(metric(it), end)) : "no case changed");
    return [html("strong", {}, metricChange(metric(it), it.difference)), html("small", {}, interval)];
  };
  return stackedTable(findings, [
    { heading: "Row", cell: name },
    { heading: "Verdict", cell: (it) => badge(it.verdict) },
    { heading: "Metric", kind: "metric", cell: (it) => metricLabel(metric(it)) },
    { heading: "Base → new", kind: "figure", cell: (it) => `${metricValue(metric(it), it.base)} → ${metricValue(metric(it), it.new)}` },
    { heading: "Difference", kind: "figure", cell: difference },
    { heading: "Adjusted p", kind: "figure", cell: (it) => pValue(it.p_adjusted) },
    { heading: "Cases", kind: "remarks", cell: remarks },
  ]);
}

/** @param {string[]} reasons */
export function reasonLines(reasons) {
  return reasons.map((reason) => html("small.reason", {}, prose(reason)));
}
