// Fills the page from its data.

/** @param {Report} report */
function showReport(report) {
  const fact = (/** @type {string} */ label) => report.facts.find((row) => row[0] === label)?.[1];
  byId("subtitle").textContent = [fact("Fabric"), fact("Read from")].filter(Boolean).join(" \u00b7 ");
  for (const [id, rows] of /** @type {const} */ ([["what-if", report.whatIf], ["changes", report.changes], ["facts", report.facts]])) {
    byId(id).hidden = rows.length === 0;
    byId(id).append(rowList(rows));
  }
  byId("not-checked").append(report.notChecked.length > 0
      ? html("ul", "", ...report.notChecked.map((text) => html("li", "", text)))
      : html("p", "muted", "Every check was made."));

  byId("unused-waivers").hidden = report.unusedWaivers.length === 0;
  byId("unused-waivers").append(html("ul", "", ...report.unusedWaivers.map((key) => html("li", "", key))));
  // The pictures take their width from the page.
  document.querySelector("main")?.removeAttribute("hidden");
  const { searchFor, showOnly } = showCauses(report);
  byId("topology").hidden = report.topology.switches.length === 0;
  if (report.topology.switches.length > 0) new TopologyPicture(report, showOnly);
  byId("reachability").hidden = report.reach.groups.length === 0;
  if (report.reach.groups.length > 0) {
    const map = new HeatMap(report.reach, searchFor);
    map.show(map.whole);
    explainGreenMap(report.causes, showOnly);
  }
  showHops(report.hops);
  showLoad(report.load);
}

showReport(JSON.parse(byId("data").textContent ?? ""));
