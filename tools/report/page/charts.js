// Hops and link loads.

/** @param {number} value */
function compactCount(value) {
  return value < 10000 ? formatCount(value) : value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

/**
 * @param {{label: string, value: number, tip: string}[]} bars
 * @param {string} caption  what the labels are
 */
function barChart(bars, caption) {
  const [width, height, floor, ceiling] = [500, 170, 132, 18];
  const pitch = Math.min(90, width / bars.length);
  const left = (width - pitch * bars.length) / 2;
  const labelEvery = Math.ceil(48 / pitch);
  const most = Math.max(1, ...bars.map((bar) => bar.value));
  const chart = drawing(width, height, caption);
  bars.forEach(({ label, value, tip }, i) => {
    // A bar that is not zero stays visible.
    const tall = value === 0 ? 0 : Math.max(2, (floor - ceiling) * value / most);
    const middle = { x: left + (i + 0.5) * pitch, "text-anchor": "middle" };
    chart.append(svg("rect", { class: "bar", x: left + (i + 0.1) * pitch, y: floor - tall, width: 0.8 * pitch, height: tall },
                     svg("title", {}, tip)));
    if (value === most || (value > 0 && pitch >= 36)) chart.append(svg("text", { ...middle, y: floor - tall - 5 }, compactCount(value)));
    if (i % labelEvery === 0) chart.append(svg("text", { ...middle, y: floor + 15 }, label));
  });
  chart.append(svg("line", { class: "axis", x1: 0, x2: width, y1: floor, y2: floor }),
               svg("text", { x: width / 2, y: height - 4, "text-anchor": "middle" }, caption));
  return chart;
}

/**
 * @param {string[]} headings
 * @param {(Node|string)[][]} rows
 */
function table(headings, rows) {
  return html("div", "scroller", html("table", "", html("tr", "", ...headings.map((heading) => html("th", "", heading))),
      ...rows.map((cells) => html("tr", "", ...cells.map((cell) => html("td", "", cell))))));
}

/**
 * From the least to the most loaded link, with a tick at the mean.
 * @param {Tier} tier
 * @param {number} scale
 */
function spreadBar({ min, mean, max }, scale) {
  const x = (/** @type {number} */ pairs) => 236 * pairs / scale;
  const bar = drawing(240, 14, "Spread of the load");
  bar.append(svg("line", { class: "axis", x1: 0, x2: 240, y1: 7, y2: 7 }),
             svg("rect", { class: "spread", x: x(min), y: 2, width: x(max - min) + 2, height: 10 }),
             svg("rect", { class: "mean", x: x(mean), y: 0, width: 2, height: 14 }));
  return bar;
}

/** @param {Report["hops"]} hops */
function showHops(hops) {
  const bars = hops.map(([count, pairs]) => (
    { label: String(count), value: pairs, tip: `${countOf(count, "hop")}: ${countOf(pairs, "pair")}` }));
  byId("hops").append(bars.length > 0 ? barChart(bars, "delivered host pairs, by cables crossed")
                                      : html("p", "muted", "No host pair is known to be delivered."));
}

/** @param {Load} load */
function showLoad({ tiers, busiest, binWidth, bins, rows }) {
  byId("tiers").hidden = busiest.length === 0;
  if (busiest.length === 0) {
    // Without bins the loads are unknown, and the rows say so.
    byId("load").append(bins.length === 0 ? rowList(rows) : html("p", "muted", "There are no links between switches."));
    return;
  }
  const bars = bins.map((links, i) => ({
    label: compactCount(i * binWidth) + (binWidth > 1 ? "+" : ""),
    value: links,
    tip: `${formatCount(i * binWidth)} to ${countOf((i + 1) * binWidth - 1, "pair")}: ${countOf(links, "link")}`,
  }));
  byId("load").append(barChart(bars, "links between switches, by host pairs carried"));
  const scale = Math.max(1, busiest[0][1]);
  byId("tiers").append(
    table(["Links from", "Links", "Idle", "Fewest pairs", "Mean", "Most", "Spread"], tiers.map((tier) =>
      [tier.name, ...[tier.links, tier.idle, tier.min, tier.mean, tier.max].map(formatCount), spreadBar(tier, scale)])),
    table(["Busiest links", "Host pairs", "Destination LIDs"],
          busiest.map(([name, pairs, lids]) => [name, formatCount(pairs), formatCount(lids)])),
    rowList(rows));
}
