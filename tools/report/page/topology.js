// The switches by tier, with the cables that causes name. A large tier wraps into rows of small
// squares, and then only the marked cables are drawn.

const MAX_LABELLED_IN_A_TIER = 64;

class TopologyPicture {
  /**
   * @param {Report} report
   * @param {ShowOnly} showOnly
   */
  constructor({ topology, causes }, showOnly) {
    this.topology = topology;
    this.causes = causes;
    this.showOnly = showOnly;
    /** @type {Map<number, Set<number>>} the causes at each switch, worst first */
    this.causesAt = new Map();
    for (const [near, far, , cause] of topology.marks) {
      for (const at of [near, far].filter((end) => end >= 0)) this.causesAt.set(at, (this.causesAt.get(at) ?? new Set()).add(cause));
    }
    this.width = 0;
    new ResizeObserver(() => this.draw()).observe(byId("switches"));
    this.draw();
    byId("topology-note").textContent =
        (topology.cables.length === 0 && topology.switches.length > 1 ? "Only marked cables are drawn. " : "") +
        (topology.marks.length > 0 ? "Choose a mark to see its cause." : "No open cause names a switch or a cable.") +
        (topology.omittedMarks > 0 ? ` ${countOf(topology.omittedMarks, "more mark does", "more marks do")} not fit.` : "");
  }

  /** Gives each switch its box, the highest tier first. */
  layOut() {
    const { switches } = this.topology;
    const tiers = [...new Set(switches.map((entry) => entry[2]))].sort((a, b) => b - a);
    const members = tiers.map((tier) => [...switches.keys()].filter((i) => switches[i][2] === tier)
        .sort((a, b) => switches[a][0].localeCompare(switches[b][0], "en", { numeric: true })));
    const largest = Math.max(...members.map((tier) => tier.length));
    const labelled = largest <= MAX_LABELLED_IN_A_TIER && this.width / largest >= 14;
    const labels = distinctLabels(switches.map(([name]) => name), 19);
    /** @type {{x: number, y: number, size: number, label: string, turned: boolean}[]} */
    const boxes = [];
    /** @type {[y: number, text: string][]} */
    const headings = [];
    let y = 0;
    members.forEach((tier, t) => {
      headings.push([y + 12, `${tiers[t] < 0 ? "No tier" : tiers[t] === 0 ? "Leaves" : `Tier ${tiers[t]}`}: ${formatCount(tier.length)}`]);
      const across = Math.min(tier.length, Math.floor(this.width / (largest > 600 ? 9 : 14)));
      const pitch = this.width / across;
      const size = Math.min(16, pitch - 3);
      const room = labelled ? 6.4 * Math.max(...tier.map((i) => labels[i].length)) : 0;
      const turned = room > pitch - 4;
      // Labels go where no cables are: above the top tier, and below the others.
      const labelHeight = !labelled ? 0 : turned ? room + 6 : 16;
      const above = t === 0 && members.length > 1;
      y += 20 + (above ? labelHeight : 0);
      tier.forEach((i, n) => {
        boxes[i] = { x: (n % across + 0.5) * pitch, y: y + size / 2 + Math.floor(n / across) * (size + 3), size,
                     label: labelled ? labels[i] : "", turned };
      });
      y += Math.ceil(tier.length / across) * (size + 3) + (above ? 0 : labelHeight) + (t + 1 < members.length ? 34 : 16);
    });
    return { boxes, headings, height: y, topTier: members.length > 1 ? tiers[0] : NaN };
  }

  /**
   * @param {SVGElement} element
   * @param {string} title
   * @param {number[]} causes
   */
  link(element, title, causes) {
    element.append(svg("title", {}, [title, ...causes.slice(0, 3).map((i) => this.causes[i].message)].join("\n")));
    if (causes.length === 0) return element;
    const choose = () => this.showOnly(title, causes.map((i) => this.causes[i]));
    element.classList.add("marked");
    element.addEventListener("click", choose);
    element.addEventListener("keydown", (event) => event.key === "Enter" && choose());
    return element;
  }

  draw() {
    const width = Math.max(240, byId("switches").clientWidth);
    if (width === this.width) return;
    this.width = width;
    const { switches, cables, marks } = this.topology;
    const { boxes, headings, height, topTier } = this.layOut();
    /** A cable to a host or to nothing known is a stub, and one within a tier an arc. */
    const path = (/** @type {number} */ near, /** @type {number} */ far) => {
      const [a, b] = [boxes[near], boxes[far]];
      if (!b || a === b) return `M${a.x} ${a.y}l${a.size * 0.7} ${a.size + 4}`;
      return a.y === b.y ? `M${a.x} ${a.y}Q${(a.x + b.x) / 2} ${a.y - 44} ${b.x} ${b.y}` : `M${a.x} ${a.y}L${b.x} ${b.y}`;
    };
    const picture = drawing(width, height, "The switches by tier");
    picture.setAttribute("role", "group");
    picture.append(svg("path", { class: "cable", d: cables.map(([near, far]) => path(near, far)).join("") }));
    for (const [near, far, mark, cause, title] of marks) {
      if (mark) picture.append(this.link(svg("path", { class: `cable cable-${mark}`, d: path(near, far) }), title, [cause]));
    }
    switches.forEach(([name, guid, tier, state], i) => {
      const { x, y, size, label, turned } = boxes[i];
      const causes = [...this.causesAt.get(i) ?? []];
      const tone = causes.length > 0 ? this.causes[causes[0]].severity : "";
      const side = state === "gone" ? size + 4 : size;
      const box = svg("rect", { class: `switch ${state} ${tone}`, x: x - side / 2, y: y - side / 2, width: side, height: side, rx: 2 });
      if (causes.length > 0) for (const [key, value] of [["tabindex", "0"], ["role", "button"]]) box.setAttribute(key, value);
      picture.append(this.link(box, guid && guid !== name ? `${name} (${guid})` : name, causes));
      if (!label) return;
      const above = tier === topTier;
      picture.append(svg("text", turned
        ? { transform: `translate(${x + 4} ${y + (above ? -1 : 1) * (size / 2 + 4)}) rotate(-90)`, "text-anchor": above ? "start" : "end" }
        : { x, y: above ? y - size / 2 - 5 : y + size / 2 + 13, "text-anchor": "middle" }, label));
    });
    picture.append(...headings.map(([y, text]) => svg("text", { x: 0, y, class: "tier" }, text)));
    byId("switches").replaceChildren(picture);
  }
}
