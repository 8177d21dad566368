// Source leaves down the side, destination leaves along the top. A large fabric is shown with
// several leaves to a cell, and a click zooms in.

const MAX_CELLS_ACROSS = 40;

/** @typedef {{broken: number, unknown: number, causes: Map<number, number>, several: boolean}} Cell */
/** @typedef {{from: number, to: number, size: number}} View  its first groups, and how many a side */

class HeatMap {
  /**
   * @param {Reach} reach
   * @param {(query: string) => void} searchFindings
   */
  constructor(reach, searchFindings) {
    this.reach = reach;
    this.searchFindings = searchFindings;
    /** @type {View} */
    this.whole = { from: 0, to: 0, size: reach.groups.length };
    this.view = this.whole;
    /** @type {Cell[][]} */
    this.cells = [];
    this.step = 1;  // groups a cell
    this.pitch = 0;
    this.margin = { left: 0, top: 0 };
    this.chosen = { row: 0, column: 0 };
    this.cursor = svg("rect", { class: "cursor" });
    byId("zoom-out").addEventListener("click", () => this.show(this.whole));
    byId("map").addEventListener("keydown", (event) => this.onKey(event));
  }

  /**
   * @param {"from"|"to"} side
   * @param {number} index  of a row or a column
   */
  groupsAt(side, index) {
    const first = this.view[side] + index * this.step;
    return this.reach.groups.slice(first, Math.min(first + this.step, this.view[side] + this.view.size));
  }

  sumRuns() {
    const { view, step } = this;
    const across = Math.ceil(view.size / step);
    this.cells = Array.from({ length: across }, () =>
      Array.from({ length: across }, () => ({ broken: 0, unknown: 0, causes: new Map(), several: false })));
    for (const [to, from, length, broken, unknown, cause, several] of this.reach.runs) {
      if (to < view.to || to >= view.to + view.size) continue;
      const end = Math.min(from + length, view.from + view.size);
      for (let source = Math.max(from, view.from); source < end; ++source) {
        const cell = this.cells[Math.floor((source - view.from) / step)][Math.floor((to - view.to) / step)];
        cell.broken += broken;
        cell.unknown += unknown;
        cell.several ||= several === 1;
        cell.causes.set(cause, (cell.causes.get(cause) ?? 0) + broken + unknown);
      }
    }
  }

  /**
   * @param {number} row
   * @param {number} column
   */
  pairsAt(row, column) {
    const destinations = this.groupsAt("to", column);
    let pairs = 0;
    for (const source of this.groupsAt("from", row)) {
      // A host makes no pair with its own LIDs.
      for (const group of destinations) pairs += (source.ports - Number(source === group)) * group.lids;
    }
    return pairs;
  }

  /**
   * @param {number} row
   * @param {number} column
   */
  shadeAt(row, column) {
    const { broken, unknown } = this.cells[row][column];
    if (broken === 0) return unknown > 0 ? "cell-unknown" : "cell-ok";
    const share = broken / this.pairsAt(row, column);
    return share >= 1 ? "cell-all" : share < 0.1 ? "cell-few" : "cell-some";
  }

  /** @param {View} view */
  show(view) {
    this.view = view;
    this.step = Math.ceil(view.size / MAX_CELLS_ACROSS);
    this.sumRuns();
    byId("map").replaceChildren(this.draw());
    byId("zoom-out").hidden = view === this.whole;
    const leaves = this.groupsAt("from", 0).reduce((sum, group) => sum + group.leaves, 0);
    byId("map-scale").textContent = "Rows send and columns receive. " +
        (leaves > 1 ? `Each is ${leaves} leaves, named after the first. ` : "") +
        (this.step > 1 ? "Click a cell to zoom in." : "Click a cell to hold it.");

    let worst = { row: 0, column: this.cells.length - 1, weight: 0 };
    this.cells.forEach((cells, row) => cells.forEach(({ broken, unknown }, column) => {
      const weight = broken > 0 ? 1 + broken : Math.min(unknown, 1);
      if (weight > worst.weight) worst = { row, column, weight };
    }));
    this.choose(worst.row, worst.column);
  }

  draw() {
    const across = this.cells.length;
    const [rows, columns] = /** @type {const} */ (["from", "to"]).map(
        (side) => this.cells.map((_, i) => shorten(this.groupsAt(side, i)[0].name, 19)));
    const room = (/** @type {string[]} */ names) => 14 + 6.8 * Math.max(...names.map((name) => name.length));
    const pitch = this.pitch = Math.min(30, Math.max(14, Math.floor(340 / across)));
    const { left, top } = this.margin = { left: room(rows), top: room(columns) };
    const picture = drawing(left + across * pitch + 2, top + across * pitch + 2, "Reachability between leaves");
    let held = false;
    for (let row = 0; row < across; ++row) {
      const middle = (row + 0.5) * pitch + 3;
      picture.append(
        svg("text", { x: left - 6, y: top + middle, "text-anchor": "end" }, rows[row]),
        svg("text", { transform: `translate(${left + middle} ${top - 6}) rotate(-90)` }, columns[row]));
      for (let column = 0; column < across; ++column) {
        const cell = svg("rect", { ...this.square(row, column), rx: 1.5, class: this.shadeAt(row, column) });
        cell.addEventListener("mousemove", () => held || this.choose(row, column));
        cell.addEventListener("click", () => {
          held = !held || row !== this.chosen.row || column !== this.chosen.column;
          this.choose(row, column);
          this.zoomIn();
        });
        picture.append(cell);
      }
    }
    picture.append(this.cursor);
    return picture;
  }

  /**
   * @param {number} row
   * @param {number} column
   */
  square(row, column) {
    const { margin, pitch } = this;
    return { x: margin.left + column * pitch, y: margin.top + row * pitch, width: pitch - 1, height: pitch - 1 };
  }

  zoomIn() {
    if (this.step === 1) return;
    const size = Math.max(this.step, MAX_CELLS_ACROSS);
    const centred = (/** @type {number} */ first, /** @type {number} */ index) =>
      Math.max(0, Math.min(first + index * this.step - ((size - this.step) >> 1), this.whole.size - size));
    this.show({ from: centred(this.view.from, this.chosen.row), to: centred(this.view.to, this.chosen.column), size });
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const down = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    const right = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (event.key === "Enter") this.zoomIn();
    if (down === 0 && right === 0) return;
    event.preventDefault();
    const { row, column } = this.chosen;
    if (this.cells[row + down]?.[column + right]) this.choose(row + down, column + right);
  }

  /**
   * @param {number} row
   * @param {number} column
   */
  choose(row, column) {
    this.chosen = { row, column };
    for (const [name, value] of Object.entries(this.square(row, column))) this.cursor.setAttribute(name, String(value));
    const cell = this.cells[row][column];
    const pairs = countOf(this.pairsAt(row, column), "pair");
    const faults = [cell.broken > 0 && `${formatCount(cell.broken)} broken`,
                    cell.unknown > 0 && `${formatCount(cell.unknown)} unknown`].filter(Boolean);
    const causes = [...cell.causes].sort((a, b) => b[1] - a[1]).map(([cause]) => this.reach.causes[cause]);
    /** @type {Row[]} */
    const rows = [...describeLeaves("From", this.groupsAt("from", row)), ...describeLeaves("To", this.groupsAt("to", column))];
    causes.slice(0, 3).forEach(([text], i) => rows.push([i === 0 ? "Cause" : "", text]));
    if (causes.length > 3 || cell.several) rows.push(["", "and others"]);
    byId("cell").replaceChildren(
        html("h3", "", faults.length > 0 ? `${faults.join(" and ")} of ${pairs}` : `${pairs}, all delivered`), rowList(rows));
    const blamed = causes[0]?.[1];
    if (!blamed) return;
    const button = html("button", "", `Findings for ${blamed}`);
    button.addEventListener("click", () => this.searchFindings(blamed));
    byId("cell").append(button);
  }
}

/**
 * @param {string} label
 * @param {LeafGroup[]} groups
 * @returns {Row[]}
 */
function describeLeaves(label, groups) {
  const leaves = groups.reduce((sum, group) => sum + group.leaves, 0);
  const hosts = groups.slice(0, 4).map((group) => group.hosts).join(", ") + (groups.length > 4 ? ", \u2026" : "");
  return [[label, groups[0].name + (leaves > 1 ? ` and ${countOf(leaves - 1, "more leaf", "more leaves")}` : "")], ["hosts", hosts]];
}
