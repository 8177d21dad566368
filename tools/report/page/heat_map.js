// Source leaves down the side, destination leaves along the top. A large fabric is shown with
// several leaves to a cell, and a click zooms in.

const MAX_CELLS_ACROSS = 40;

/** @typedef {{broken: number, unknown: number, causes: Map<number, number>, several: boolean}} Cell */
/** @typedef {{from: number, to: number, size: number}} View  its first groups, and how many a side */

class HeatMap {
  /**
   * @param {Reach} reach
   * @param {(query: string) => void} searchFor
   */
  constructor(reach, searchFor) {
    // What was not read gets a row and a column, so that it does not pass for absent or sound.
    this.unread = { name: "(unread)", guid: "", leaves: 0, hosts: `any behind ${reach.unseen}`, ports: 0, lids: 0 };
    this.reach = reach = reach.unseen ? { ...reach, groups: [...reach.groups, this.unread] } : reach;
    this.searchFor = searchFor;
    /** @type {View} */
    this.whole = { from: 0, to: 0, size: reach.groups.length };
    this.view = this.whole;
    /** @type {Cell[][]} */
    this.cells = [];
    this.step = 1;  // groups a cell
    this.pitch = 0;
    this.margin = { left: 0, top: 0 };
    this.chosen = { row: 0, column: 0 };
    this.held = false;  // the mouse does not move the choice
    this.cursor = svg("rect", { class: "cursor" });
    byId("zoom-out").addEventListener("click", () => this.zoomOut());
    byId("map").addEventListener("keydown", (event) => this.onKey(event));
    byId("map").nextElementSibling?.addEventListener("keydown", (event) => {
      if (/** @type {KeyboardEvent} */ (event).key === "Escape" && this.view !== this.whole) this.zoomOut();
    });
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
    if (broken === 0) return unknown > 0 || this.isUnread(row, column) ? "cell-unknown" : "cell-ok";
    const share = broken / this.pairsAt(row, column);
    return share >= 1 ? "cell-all" : share < 0.1 ? "cell-few" : "cell-some";
  }

  /**
   * @param {number} row
   * @param {number} column
   */
  isUnread(row, column) {
    return [...this.groupsAt("from", row), ...this.groupsAt("to", column)].includes(this.unread);
  }

  /**
   * @param {View} view
   * @param {View} within  the worst cell of this part is chosen
   */
  show(view, within = view) {
    this.view = view;
    this.step = Math.ceil(view.size / MAX_CELLS_ACROSS);
    this.sumRuns();
    byId("map").replaceChildren(this.draw());
    byId("zoom-out").hidden = view === this.whole;
    const leaves = this.groupsAt("from", 0).reduce((sum, group) => sum + group.leaves, 0);
    byId("map-scale").textContent = "Rows send and columns receive. " +
        (leaves > 1 ? `Each is ${leaves} leaves, named after the first. ` : "") +
        (this.step > 1 ? "Click a cell to zoom in." : "Click a cell to hold it.");

    const isWithin = (/** @type {"from"|"to"} */ side, /** @type {number} */ index) => {
      const first = view[side] + index * this.step;
      return first + this.step > within[side] && first < within[side] + within.size;
    };
    let worst = { row: 0, column: 0, weight: -1 };
    this.cells.forEach((cells, row) => cells.forEach(({ broken, unknown }, column) => {
      // Of sound cells, one between different leaves says most.
      const weight = broken > 0 ? 2 + broken : unknown > 0 ? 2 : Number(row !== column);
      if (weight > worst.weight && isWithin("from", row) && isWithin("to", column)) worst = { row, column, weight };
    }));
    this.choose(worst.row, worst.column);
  }

  draw() {
    const across = this.cells.length;
    const [rows, columns] = /** @type {const} */ (["from", "to"]).map(
        (side) => distinctLabels(this.cells.map((_, i) => this.groupsAt(side, i)[0].name), 19));
    const room = (/** @type {string[]} */ names) => 14 + 6.8 * Math.max(...names.map((name) => name.length));
    const pitch = this.pitch = Math.min(30, Math.max(14, Math.floor(340 / across)));
    const { left, top } = this.margin = { left: room(rows), top: room(columns) };
    const picture = drawing(left + across * pitch + 2, top + across * pitch + 2, "Reachability between leaves");
    for (let row = 0; row < across; ++row) {
      const middle = (row + 0.5) * pitch + 3;
      picture.append(
        svg("text", { x: left - 6, y: top + middle, "text-anchor": "end" }, rows[row]),
        svg("text", { transform: `translate(${left + middle} ${top - 6}) rotate(-90)` }, columns[row]));
      for (let column = 0; column < across; ++column) {
        const cell = svg("rect", { ...this.square(row, column), rx: 1.5, class: this.shadeAt(row, column) });
        cell.addEventListener("mousemove", () => this.held || this.choose(row, column));
        cell.addEventListener("click", () => {
          this.held = !this.held || row !== this.chosen.row || column !== this.chosen.column;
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

  /** @returns {View} the groups of the chosen cell */
  chosenPart() {
    const { view, chosen, step } = this;
    return { from: view.from + chosen.row * step, to: view.to + chosen.column * step, size: step };
  }

  zoomIn() {
    if (this.step === 1) return;
    const part = this.chosenPart();
    const size = Math.max(this.step, MAX_CELLS_ACROSS);
    const centred = (/** @type {number} */ first) =>
      Math.max(0, Math.min(first - ((size - part.size) >> 1), this.whole.size - size));
    // The mouse is now over another cell.
    this.held = true;
    this.show({ from: centred(part.from), to: centred(part.to), size }, part);
    this.followCursor();
  }

  zoomOut() {
    this.show(this.whole, this.chosenPart());
    this.followCursor();
  }

  followCursor() {
    byId("map").focus({ preventScroll: true });
    this.cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const down = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    const right = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (event.key === "Enter") this.zoomIn();
    if (event.key === "Escape" && this.view !== this.whole) this.zoomOut();
    if (down === 0 && right === 0) return;
    event.preventDefault();
    const { row, column } = this.chosen;
    if (this.cells[row + down]?.[column + right]) this.choose(row + down, column + right);
    this.followCursor();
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
    const sound = this.isUnread(row, column) ? "unknown: a part of the fabric was not read" : `${pairs}, all delivered`;
    byId("cell").replaceChildren(html("h3", "", faults.length > 0 ? `${faults.join(" and ")} of ${pairs}` : sound), rowList(rows));
    const blamed = causes[0]?.[1];
    if (!blamed) return;
    const button = html("button", "", `Causes at ${blamed}`);
    button.addEventListener("click", () => this.searchFor(blamed));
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
  const { name, guid } = groups[0];
  return [[label, (guid && guid !== name ? `${name} (${guid})` : name) + (leaves > 1 ? ` and ${countOf(leaves - 1, "more leaf", "more leaves")}` : "")], ["hosts", hosts]];
}

/**
 * Says why the verdict is a failure where the map has no red to show for it.
 * @param {Cause[]} causes
 * @param {ShowOnly} showOnly
 */
function explainGreenMap(causes, showOnly) {
  const unmapped = causes.filter((cause) => isOpen(cause) && cause.severity === "error" && cause.pairs === 0);
  if (unmapped.length === 0) return;
  const button = html("button", "", `Show ${countOf(unmapped.length, "such error")}`);
  button.addEventListener("click", () => showOnly("the errors that the map cannot show", unmapped));
  byId("map-caveat").hidden = false;
  byId("map-caveat").append(unmapped.some((cause) => cause.canDeadlock)
      ? "A credit loop delivers every packet until it deadlocks under load, so green does not mean safe here. "
      : "The map has only the hosts that are there, and their unicast routes, so it cannot show every error. ", button);
}
