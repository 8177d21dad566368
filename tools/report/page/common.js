// The page's data, which html.cc writes, and helpers that build elements. Text only ever enters the
// page as a text node. The scripts of this folder are joined into one, and main.js runs last.

/** @typedef {[label: string, text: string]} Row */
/** @typedef {{name: string, port: number, vl: number, suspect: boolean}} Step */

/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {string} kind
 * @property {string} severity
 * @property {string} status  new, ongoing, unconfirmed, fixed, waived, or empty
 * @property {string} message
 * @property {number} pairs
 * @property {Row[]} details
 * @property {Step[]} cycle  its first steps
 * @property {number} cycleLength
 */

/**
 * Sources `from` to `from + length - 1` fare alike towards the group `to`.
 * @typedef {[to: number, from: number, length: number, broken: number, unknown: number,
 *            cause: number, severalCauses: number]} Run
 */
/** @typedef {{name: string, leaves: number, hosts: string, ports: number, lids: number}} LeafGroup */
/** @typedef {{groups: LeafGroup[], causes: [text: string, node: string][], runs: Run[]}} Reach */

/** @typedef {{name: string, links: number, idle: number, min: number, mean: number, max: number}} Tier */
/** @typedef {[name: string, pairs: number, lids: number]} Link */
/** @typedef {{tiers: Tier[], busiest: Link[], binWidth: number, bins: number[], rows: Row[]}} Load */

/**
 * @typedef {object} Report
 * @property {Finding[]} findings
 * @property {number} omittedFindings
 * @property {Row[]} facts
 * @property {string[]} notChecked
 * @property {Row[]} whatIf
 * @property {Row[]} changes
 * @property {[hops: number, pairs: number][]} hops
 * @property {Load} load
 * @property {Reach} reach
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node|string)} children
 */
function html(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string|number>} attributes
 * @param {...(Node|string)} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @param {number} width
 * @param {number} height
 * @param {string} label  for those who cannot see it
 */
function drawing(width, height, label) {
  return svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
}

/** @param {Row[]} rows */
function rowList(rows) {
  return html("dl", "", ...rows.flatMap(([label, text]) => [html("dt", "", label), html("dd", "", text)]));
}

/** @param {number} value */
function formatCount(value) {
  return value.toLocaleString("en-US", { maximumFractionDigits: 1 });
}

/**
 * @param {number} count
 * @param {string} noun
 */
function countOf(count, noun, plural = noun + "s") {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/**
 * Drops the middle, since names mostly differ at their ends.
 * @param {string} text
 * @param {number} length
 */
function shorten(text, length) {
  const half = Math.floor((length - 1) / 2);
  return text.length <= length ? text : `${text.slice(0, half)}\u2026${text.slice(-half)}`;
}
