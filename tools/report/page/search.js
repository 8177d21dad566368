// Which causes a query means, and what is known of the hosts that it names.

// Past any subnet's size, a term stands for itself.
const MAX_NAMES_OF_A_TERM = 65536;

/**
 * The names in a hostlist such as "login, r[1-2]n[08-09,12]", in lower case.
 * @param {string} list
 */
function expandHostlist(list) {
  return (list.toLowerCase().match(/(?:\[[\d,-]+\]|[^,])+/g) ?? []).flatMap((term) => {
    let names = [""];
    // Literal text and sets of numbers take turns.
    for (const [i, part] of term.trim().split(/\[([\d,-]+)\]/).entries()) {
      const endings = i % 2 === 0 ? [part] : part.split(",").flatMap(expandRange);
      if (names.length * endings.length > MAX_NAMES_OF_A_TERM) return [term];
      names = names.flatMap((name) => endings.map((ending) => name + ending));
    }
    return names;
  });
}

/** @param {string} range  such as "08-11" or "14" */
function expandRange(range) {
  const [low, high = low] = range.split("-");
  const length = Math.min(Number(high) - Number(low) + 1, MAX_NAMES_OF_A_TERM + 1);
  return Array.from({ length }, (_, i) => String(Number(low) + i).padStart(low.length, "0"));
}

/** @param {string} name  such as "node7.cluster" */
function shortName(name) {
  return name.split(".")[0];
}

class Search {
  /** @param {Report} report */
  constructor(report) {
    this.report = report;
    /** @type {Map<string, number[]>|undefined} the leaf groups of each host */
    this.groupsOfHost = undefined;
    /** @type {Map<Cause, {names: string[], text: string}>} */
    this.index = new Map();
  }

  // Expanded at the first search: most readers never make one.
  prepare() {
    if (this.groupsOfHost) return this.groupsOfHost;
    const groupsOfHost = this.groupsOfHost = new Map();
    this.report.reach.groups.forEach((group, i) => {
      for (const host of expandHostlist(group.hosts)) groupsOfHost.set(host, [...groupsOfHost.get(host) ?? [], i]);
    });
    for (const cause of this.report.causes) {
      // The lines of advice name hosts only as examples.
      const rows = cause.details.filter(([label]) => !["see", "waive", "status"].includes(label));
      const texts = [cause.id, cause.kind, cause.message, cause.words, ...[...rows, ...cause.findings].map((row) => row[1])];
      this.index.set(cause, { names: [...new Set(cause.hosts.flatMap(expandHostlist))], text: texts.join("\n").toLowerCase() });
    }
    return groupsOfHost;
  }

  /**
   * A whole name, with or without its domain, means that node alone. Anything else is a prefix.
   * @param {string} query  in lower case
   * @returns {{admits: (cause: Cause) => boolean, note: string}}
   */
  run(query) {
    if (!query) return { admits: () => true, note: "" };
    const groupsOfHost = this.prepare();
    // Hostlists name machines, and a machine is the first word of an adapter's name.
    const machine = query.split(" ")[0];
    const isNamed = (/** @type {string} */ name) => name === machine || shortName(name) === machine || name === shortName(machine);
    const known = [...groupsOfHost.keys()];
    const isSwitch = this.report.topology.switches.some(([name]) => name.toLowerCase() === query);
    const whole = isSwitch || known.some(isNamed) || [...this.index.values()].some(({ names }) => names.some(isNamed));
    const fits = whole ? isNamed : (/** @type {string} */ name) => name.startsWith(query);
    const word = new RegExp(`(?<![a-z0-9])${query.replace(/[^\w\s]/g, "\\$&")}${whole ? "(?![a-z0-9_-])" : ""}`);

    const hosts = known.filter(fits);
    const groups = new Set(hosts.flatMap((host) => groupsOfHost.get(host) ?? []));
    const { broken, unknown } = this.faultsAt(groups);
    const admits = (/** @type {Cause} */ cause) => {
      const { names, text } = this.index.get(cause) ?? { names: [], text: "" };
      return names.some(fits) || word.test(text) || (unknown && cause.undecided && isOpen(cause));
    };
    const matched = this.report.causes.some(admits);
    if (hosts.length === 0) {
      return { admits, note: matched ? "" : isSwitch ? "No cause names this switch." : "No host, switch or cause has this name." };
    }
    const subject = whole ? hosts[0] : `${countOf(hosts.length, "host begins", "hosts begin")} with \u201c${query}\u201d`;
    const leaf = `${hosts.length === 1 ? "its" : "their"} ${groups.size === 1 ? "leaf" : "leaves"}`;
    const faults = [broken && "broken", unknown && "unknown"].filter(Boolean).join(" or ");
    return { admits, note: `${subject}: ${faults ? `some pairs to or from ${leaf} are ${faults}` : "all pairs are delivered"}.` };
  }

  /** @param {Set<number>} groups */
  faultsAt(groups) {
    // How many of the groups lie before each position, so that a run is tested in one step.
    const before = [0];
    this.report.reach.groups.forEach((_, i) => before.push(before[i] + Number(groups.has(i))));
    const runs = this.report.reach.runs.filter(([to, from, length]) => groups.has(to) || before[from + length] > before[from]);
    return { broken: runs.some((run) => run[3] > 0), unknown: runs.some((run) => run[4] > 0) };
  }
}
