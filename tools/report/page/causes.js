// The list of causes, its filters, and the drawing of a loop.

const CAUSES_PER_PAGE = 12;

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
 * @param {Cause} cause
 */
function drawCycle(cause) {
  const [boxWidth, boxHeight, pitchX, pitchY, margin] = [148, 30, 232, 72, 14];
  const lanes = cause.canDeadlock;
  const labels = distinctLabels(cause.cycle.map((step) => step.name), 19);
  const boxes = cause.cycle.map((step, i) => ({
    name: labels[i],
    title: step.title,
    exit: `port ${step.port}` + (lanes ? `, VL ${step.vl}` : ""),
    suspect: step.suspect,
  }));
  const unseen = cause.cycleLength - boxes.length;
  if (unseen > 0) boxes.push({ name: `${formatCount(unseen)} more`, title: "", exit: "", suspect: false });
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
          box.name, svg("title", {}, box.title)));
    if (cause.cycleLength === 1 && i === 1) return;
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

/** @param {Cause} cause */
function causeCard(cause) {
  const remembered = cause.status === "unconfirmed" || cause.status === "fixed";
  const head = html("div", "cause-head", html("span", "severity", remembered ? `was ${cause.severity}` : cause.severity),
                    html("h3", "", cause.message));
  if (cause.status) head.append(html("span", `status ${cause.status}`, cause.status));
  if (cause.pairs > 0) head.append(html("span", "muted", countOf(cause.pairs, "pair")));
  const card = html("article", `${cause.severity} ${cause.status}`, head);
  card.tabIndex = -1;
  if (cause.status === "unconfirmed") {
    card.append(html("p", "muted", "This is how an earlier run saw it. This run cannot tell whether it is fixed. " +
                                   "It does not count towards the verdict."));
  }
  if (!remembered) card.append(html("p", "fix", html("strong", "", "Fix: "), cause.fix));
  if (cause.cycle.length > 0) card.append(html("div", "scroller", drawCycle(cause)));
  card.append(rowList([...cause.details, ["id", cause.id]]));
  if (cause.findings.length > 0) {
    const rest = cause.findingCount - cause.findings.length;
    card.append(html("details", "", html("summary", "", countOf(cause.findingCount, "finding")), rowList(cause.findings),
                     rest > 0 ? `and ${formatCount(rest)} more, which --json has` : ""));
  }
  return card;
}

/**
 * A menu of the values that `field` takes, each with its count. Like the headline, severities and
 * kinds count only the causes that are open, and a status counts its notes apart.
 * @param {Cause[]} causes
 * @param {"severity"|"kind"|"status"} field
 */
function filterMenu(causes, field) {
  const valueOf = (/** @type {Cause} */ cause) => field === "status" || isOpen(cause) ? cause[field] : "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const cause of causes) counts.set(valueOf(cause), (counts.get(valueOf(cause)) ?? 0) + 1);
  counts.delete("");
  const menu = document.createElement("select");
  menu.id = `filter-${field}`;
  menu.setAttribute("aria-label", `Filter by ${field}`);
  menu.hidden = counts.size === 0;
  menu.add(new Option(`Any ${field}`, ""));
  for (const [value, count] of counts) {
    const notes = field !== "status" || value === "waived" ? 0
      : causes.filter((cause) => cause.status === value && cause.severity === "note").length;
    const parts = [count > notes && formatCount(count - notes), notes > 0 && countOf(notes, "note")];
    menu.add(new Option(`${value} (${parts.filter(Boolean).join(" and ")})`, value));
  }
  return { menu, admits: (/** @type {Cause} */ cause) => !menu.value || valueOf(cause) === menu.value };
}

/**
 * @param {Report} report
 * @returns {{searchFor: (query: string) => void, showOnly: ShowOnly}} both bring the list into view
 */
function showCauses(report) {
  const { causes, omittedCauses } = report;
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  const search = new Search(report);
  const filters = /** @type {const} */ (["severity", "kind", "status"]).map((field) => filterMenu(causes, field));
  let limit = CAUSES_PER_PAGE;
  let found = search.run("");
  const render = () => {
    const matching = causes.filter((cause) => filters.every(({ admits }) => admits(cause)) && found.admits(cause));
    const shown = matching.slice(0, limit);
    byId("cause-list").replaceChildren(...shown.map(causeCard));
    byId("search-note").textContent = found.note;
    byId("show-all").hidden = matching.length === causes.length;
    byId("more").hidden = shown.length === matching.length;
    let count = causes.length === 0 ? "None." : "";
    if (shown.length < causes.length) count = `Showing ${formatCount(shown.length)} of ${countOf(causes.length, "cause")}.`;
    if (omittedCauses > 0) count += ` ${formatCount(omittedCauses)} more do not fit this page: --json has them all.`;
    byId("cause-count").textContent = count;
  };
  const restart = (result = search.run(input.value.trim().toLowerCase())) => {
    found = result;
    limit = CAUSES_PER_PAGE;
    render();
  };
  const jump = (/** @type {string} */ query, /** @type {typeof found|undefined} */ result) => {
    input.value = query;
    for (const { menu } of filters) menu.value = "";
    restart(result);
    byId("causes").scrollIntoView();
    input.focus({ preventScroll: true });
  };
  byId("filters").append(...filters.map(({ menu }) => menu));
  byId("filters").addEventListener("input", () => restart());
  byId("show-all").addEventListener("click", () => jump("", undefined));
  byId("more").addEventListener("click", () => {
    const next = limit;
    limit *= 4;
    render();
    /** @type {HTMLElement} */ (byId("cause-list").children[next]).focus();
  });
  render();
  return {
    searchFor: (query) => jump(query, undefined),
    showOnly: (title, chosen) => jump("", { admits: (cause) => chosen.includes(cause), note: `Chosen: ${title}.` }),
  };
}
