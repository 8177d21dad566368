// The page's data, which page.cc writes, and helpers that build elements. Text only ever enters the
// page as a text node. The scripts of this folder are joined into one, and main.js runs last.

/** @typedef {[label: string, text: string]} Row */
/** @typedef {{name: string, title: string, port: number, vl: number, suspect: boolean}} Step */

/**
 * @typedef {object} Cause
 * @property {string} id
 * @property {string} kind
 * @property {string} severity
 * @property {string} status  new, ongoing, unconfirmed, fixed, waived, or empty
 * @property {string} message
 * @property {string} fix
 * @property {number} pairs
 * @property {boolean} undecided  it may be why pairs are unknown
 * @property {boolean} canDeadlock
 * @property {Row[]} findings  the kind and message of its first ones, unless it is one finding
 * @property {number} findingCount
 * @property {string[]} hosts  hostlists, for the search
 * @property {string} words  the ids, kinds, names and GUIDs of its findings, for the search
 * @property {Row[]} details
 * @property {Step[]} cycle  its first steps
 * @property {number} cycleLength
 */

/**
 * Sources `from` to `from + length - 1` fare alike towards the group `to`.
 * @typedef {[to: number, from: number, length: number, broken: number, unknown: number,
 *            cause: number, severalCauses: number]} Run
 */
/** @typedef {{name: string, guid: string, leaves: number, hosts: string, ports: number, lids: number}} LeafGroup */
/** @typedef {{groups: LeafGroup[], causes: [text: string, node: string][], runs: Run[], unseen: string}} Reach */
/**
 * Switches and causes are given by position, and -1 is no switch. An empty mark is of a switch alone.
 * @typedef {object} Topology
 * @property {[name: string, guid: string, tier: number, state: string][]} switches
 * @property {[near: number, far: number][]} cables  none if there are too many to draw
 * @property {[near: number, far: number, mark: string, cause: number, title: string][]} marks
 * @property {number} omittedMarks
 */
/** @typedef {(title: string, causes: Cause[]) => void} ShowOnly  narrows the list to those causes */

/** @typedef {{name: string, links: number, idle: number, min: number, mean: number, max: number}} Tier */
/** @typedef {[name: string, pairs: number, lids: number]} Link */
/** @typedef {{tiers: Tier[], busiest: Link[], binWidth: number, bins: number[], rows: Row[]}} Load */

/**
 * @typedef {object} Report
 * @property {Cause[]} causes
 * @property {number} omittedCauses
 * @property {string[]} unusedWaivers
 * @property {Topology} topology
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

/**
 * Shortens names, and shows the part that differs where that would make several alike.
 * @param {string[]} names
 * @param {number} length
 * @returns {string[]}
 */
function distinctLabels(names, length) {
  /** @type {Map<string, string>} */
  const labels = new Map();
  const label = (/** @type {string[]} */ group, /** @type {(name: string) => string} */ make) => {
    /** @type {Map<string, string[]>} */
    const alike = new Map();
    for (const name of group) {
      labels.set(name, make(name));
      alike.set(make(name), [...alike.get(make(name)) ?? [], name]);
    }
    for (const clash of alike.values()) {
      if (clash.length === 1) continue;
      let differs = 0;
      while (clash.every((name) => name[differs] === clash[0][differs])) ++differs;
      const start = Math.max(0, differs - 8);
      label(clash, (name) => `\u2026${name.slice(start, start + length - 2)}\u2026`);
    }
  };
  label([...new Set(names)], (name) => shorten(name, length));
  return names.map((name) => labels.get(name) ?? name);
}

/** @param {Cause} cause */
function isOpen(cause) {
  return ["", "new", "ongoing"].includes(cause.status);
}
