// The list of findings, its filters, and the drawing of a loop.

const FINDINGS_PER_PAGE = 12;

/**
 * Whether a hostlist such as "login, r[1-2]n[08-09]" holds `name`, without expanding it.
 * @param {string} list
 * @param {string} name
 */
function hostlistHolds(list, name) {
  return list.split(", ").some((term) => {
    // Literal text and sets of numbers take turns.
    const parts = term.split(/\[([\d,-]+)\]/);
    let rest = name;
    return parts.every((part, i) => {
      const taken = i % 2 === 0 ? part : (/^\d*/.exec(rest) ?? [""])[0];
      const fits = i % 2 === 0 ? rest.startsWith(part) : rangesHold(part, taken);
      rest = rest.slice(taken.length);
      return fits;
    }) && rest === "";
  });
}

/**
 * @param {string} ranges  such as "08-11,14"
 * @param {string} digits
 */
function rangesHold(ranges, digits) {
  const value = parseInt(digits, 10);
  return ranges.split(",").some((range) => {
    const [low, high = low] = range.split("-");
    return value >= Number(low) && value <= Number(high) && digits === String(value).padStart(low.length, "0");
  });
}

/**
 * @param {Finding} finding
 * @param {string} query  in lower case
 */
function mentions(finding, query) {
  // Hostlists name machines, and a machine is the first word of an adapter's name.
  const machine = query.split(" ")[0];
  const texts = [finding.id, finding.message, ...finding.details.map((row) => row[1])];
  return texts.some((text) => {
    const lower = text.toLowerCase();
    return lower.includes(query) || hostlistHolds(lower, machine);
  });
}

/**
 * An arrow from the edge of one box to the edge of another, with its label beside it.
 * @param {[number, number]} from
 * @param {[number, number]} to
 * @param {string} label
 * @param {boolean} below
 */
function arrow([x1, y1], [x2, y2], label, below) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const barb = (/** @type {number} */ turn) =>
    `${x2 - 8 * Math.cos(angle + turn)} ${y2 - 8 * Math.sin(angle + turn)}`;
  const level = y1 === y2;
  const at = level
    ? { x: (x1 + x2) / 2, y: y1 + (below ? 15 : -7), "text-anchor": "middle" }
    : { x: (x1 + x2) / 2 + 12, y: (y1 + y2) / 2 + (x1 === x2 ? 4 : -4), "text-anchor": "start" };
  return [
    svg("path", { class: "arrow", d: `M${x1} ${y1}L${x2} ${y2}M${barb(0.45)}L${x2} ${y2}L${barb(-0.45)}` }),
    svg("text", at, label),
  ];
}

/**
 * The switches run left to right along the top, and back along the bottom.
 * @param {Finding} finding
 */
function drawCycle(finding) {
  const [boxWidth, boxHeight, pitchX, pitchY, margin] = [124, 30, 214, 72, 14];
  const lanes = finding.kind === "credit-loop";
  const boxes = finding.cycle.map((step) => ({
    name: step.name,
    exit: `port ${step.port}` + (lanes ? `, VL ${step.vl}` : ""),
    suspect: step.suspect,
  }));
  const unseen = finding.cycleLength - boxes.length;
  if (unseen > 0) boxes.push({ name: `${formatCount(unseen)} more`, exit: "", suspect: false });
  // A switch that is cabled to itself is drawn twice.
  if (boxes.length === 1) boxes.push({ ...boxes[0], exit: "" });

  const columns = Math.max(2, Math.ceil(boxes.length / 2));
  const corners = boxes.map((_, i) => ({
    x: 2 + pitchX * (i < columns ? i : 2 * columns - 1 - i),
    y: margin + (i < columns ? 0 : pitchY),
  }));
  const height = 2 * margin + boxHeight + (boxes.length > columns ? pitchY : 0);
  const picture = drawing(pitchX * (columns - 1) + boxWidth + 30, height, "The loop");
  picture.classList.add("cycle");
  boxes.forEach((box, i) => {
    const from = corners[i];
    const to = corners[(i + 1) % boxes.length];
    picture.append(
      svg("rect", { ...from, width: boxWidth, height: boxHeight, rx: 5, class: box.suspect ? "suspect" : "" }),
      svg("text", { x: from.x + boxWidth / 2, y: from.y + 19, "text-anchor": "middle", class: "name" },
          shorten(box.name, 16), svg("title", {}, box.name)));
    if (finding.cycleLength === 1 && i === 1) return;
    const back = to.x < from.x;
    if (from.y === to.y) {
      const y = from.y + boxHeight / 2 + (boxes.length > 2 ? 0 : back ? 6 : -6);
      picture.append(...arrow([from.x + (back ? 0 : boxWidth), y], [to.x + (back ? boxWidth : 0), y], box.exit, back));
    } else {
      const down = to.y > from.y;
      const start = back ? [from.x, from.y + boxHeight / 2] : [from.x + 40, from.y + (down ? boxHeight : 0)];
      picture.append(...arrow([start[0], start[1]], [to.x + 40, to.y + (down ? 0 : boxHeight)], box.exit, false));
    }
  });
  return picture;
}

/** @param {Finding} finding */
function findingCard(finding) {
  const head = html("div", "finding-head", html("span", "severity", finding.severity), html("h3", "", finding.message));
  if (finding.status) head.append(html("span", `status ${finding.status}`, finding.status));
  if (finding.pairs > 0) head.append(html("span", "muted", countOf(finding.pairs, "pair")));
  const card = html("article", `${finding.severity} ${finding.status}`, head);
  if (finding.cycle.length > 0) card.append(drawCycle(finding));
  card.append(rowList([...finding.details, ["id", finding.id]]));
  return card;
}

/**
 * A menu of the values that `field` takes, each with its count.
 * @param {Finding[]} findings
 * @param {"severity"|"kind"|"status"} field
 */
function filterMenu(findings, field) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const finding of findings) counts.set(finding[field], (counts.get(finding[field]) ?? 0) + 1);
  counts.delete("");
  const menu = document.createElement("select");
  menu.id = `filter-${field}`;
  menu.setAttribute("aria-label", `Filter by ${field}`);
  menu.hidden = counts.size === 0;
  menu.add(new Option(`Any ${field}`, ""));
  for (const [value, count] of counts) menu.add(new Option(`${value} (${formatCount(count)})`, value));
  return { menu, admits: (/** @type {Finding} */ finding) => !menu.value || finding[field] === menu.value };
}

/**
 * @param {Report} report
 * @returns {(query: string) => void} searches, as if the user had typed
 */
function showFindings({ findings, omittedFindings }) {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const filters = /** @type {const} */ (["severity", "kind", "status"]).map((field) => filterMenu(findings, field));
  let limit = FINDINGS_PER_PAGE;
  const render = () => {
    const query = search.value.trim().toLowerCase();
    const matching = findings.filter(
        (finding) => filters.every(({ admits }) => admits(finding)) && mentions(finding, query));
    const shown = matching.slice(0, limit);
    byId("finding-list").replaceChildren(...shown.map(findingCard));
    byId("more").hidden = shown.length === matching.length;
    let count = findings.length === 0 ? "None." : "";
    if (shown.length < findings.length) count = `Showing ${formatCount(shown.length)} of ${countOf(findings.length, "finding")}.`;
    if (omittedFindings > 0) count += ` ${formatCount(omittedFindings)} more do not fit this page: --json has them all.`;
    byId("finding-count").textContent = count;
  };
  const restart = () => {
    limit = FINDINGS_PER_PAGE;
    render();
  };
  byId("filters").append(...filters.map(({ menu }) => menu));
  byId("filters").hidden = findings.length === 0;
  byId("filters").addEventListener("input", restart);
  byId("more").addEventListener("click", () => {
    limit *= 4;
    render();
  });
  render();
  return (query) => {
    search.value = query;
    for (const { menu } of filters) menu.value = "";
    restart();
    byId("findings").scrollIntoView();
  };
}
