// The usage page: its choices, and what is drawn for them.
"use strict";

(() => {
  const { element } = kdgit, { total, OTHER } = sums, { count, share, decimal, time } = charts.formats;
  const byId = (id) => document.getElementById(id);
  const PRESETS = { "24h": 24, "7d": 168, "30d": 720, "90d": 2160, All: Infinity };
  const NONE = "(none)", MOST_SESSIONS = 500, REFRESH_SECONDS = 30;
  const issueOf = (row) => row.issue ?? (row.issue_guess ? `~${row.issue_guess}` : NONE);
  const GROUPINGS = {
    Project: (row) => (row.project === "_company" ? "(no project)" : row.project ?? NONE),
    Person: (row) => row.person ?? NONE,
    Device: (row) => `${row.device ?? NONE} (${row.person?.split("@")[0]})`,
    Model: (row) => row.model ?? NONE,
    Issue: issueOf,
    Branch: (row) => row.branch ?? NONE,
    "Main or subagent": (row) => (row.subagent ? "subagent" : "main"),
    "Subagent type": (row) => row.subagent ?? "(main)",
    Agent: (row) => row.agent ?? NONE,
  };
  const NUMBERS = {
    "Output tokens": ["output", count],
    "Cache read tokens": ["cache_read", count],
    "Cache write tokens": ["cache_write", count],
    "Input tokens": ["input", count],
    "Thinking tokens": ["thinking", count],
    "All tokens": ["total_tokens", count],
    Requests: ["requests", count],
    "Tool calls": ["tool_calls", count],
    "Tool errors": ["tool_errors", count],
    "Model time": ["model_ms", time],
    "Active time": ["active_ms", time],
    Compactions: ["compactions", count],
  };
  const colours = new Map();
  let everything = [], known = "", preset = null, zoom = null;

  const now = () => Math.floor((Date.parse(byId("usage").dataset.now) || Date.now()) / 36e5) + 1;
  const earliest = () => everything.reduce((least, row) => Math.min(least, row.start), now() - 24);
  const presetRange = () => [preset === "All" ? earliest() : now() - PRESETS[preset], now()];
  const sumOf = (name) => ([, rows]) => total(rows, name);
  const ratio = (above, below, scale = 1) => ([, rows]) => (scale * total(rows, above)) / total(rows, below);
  const largestFirst = (found) => [...found].sort((a, b) => total(b[1], "output") - total(a[1], "output"));
  const mostly = (rows, labelOf) => sums.ranked(sums.groups(rows, labelOf), "requests")[0];

  function setZoom(range, options) {
    const [from, to] = range ? [Math.floor(range[0]), Math.min(Math.ceil(range[1]), now())] : [];
    zoom = from < to ? [Math.max(from, Math.min(earliest(), presetRange()[0], to - 1)), to] : null;
    draw(options);
  }

  function draw({ isTyped } = {}) {
    const grouping = byId("grouping").value, labelOf = GROUPINGS[grouping], person = byId("person").value;
    const own = everything.filter((row) => !person || row.person === person);
    const range = zoom ?? presetRange(), rows = sums.within(own, range);
    // Colours come from the preset's range, so that a zoom never repaints a group.
    const given = sums.colours(sums.groups(sums.within(own, presetRange()), labelOf), colours.get(grouping));
    colours.set(grouping, given);
    const colourOf = (label) => given.get(label) ?? sums.COLOURS;
    const folded = (label) => (given.has(label) ? label : OTHER);

    for (const button of byId("presets").children) button.ariaPressed = button.textContent === preset && !zoom;
    for (const [id, hour] of [["from", range[0]], ["to", range[1] - 1]]) {
      if (!isTyped && byId(id) !== document.activeElement) byId(id).value = charts.stamp(hour); // Not while a date is being typed.
    }
    byId("zoom-reset").disabled = !zoom;
    drawSums(rows);
    drawBars(rows, range, (row) => folded(labelOf(row)), colourOf, grouping);
    drawDonuts(rows, labelOf, folded, colourOf, grouping);
    drawTables(rows, labelOf, colourOf, grouping);
  }

  function drawSums(rows) {
    const tiles = [
      [count(sums.sessions(rows).size), "sessions"],
      [count(total(rows, "requests")), "requests"],
      [count(total(rows, "output")), "output tokens"],
      [count(total(rows, "cache_read")), "cache read tokens"],
      [count(total(rows, "tool_calls")), "tool calls"],
      [time(total(rows, "active_ms")), "active"],
    ];
    byId("sums").replaceChildren(...tiles.map(([value, label]) => element("div", {}, element("b", {}, value), ` ${label}`)));
  }

  function drawBars(rows, range, labelOf, colourOf, grouping) {
    const [name, format] = NUMBERS[byId("number").value];
    const labels = [...new Set(rows.map(labelOf))].sort((a, b) => colourOf(a) - colourOf(b));
    const bars = sums.bars(rows, range, labelOf, labels, name);
    const each = bars.width < 24 ? `${bars.width} h` : bars.width === 24 ? "a day" : `${bars.width / 24} days`;
    byId("chart-title").replaceChildren(`${byId("number").value} by ${grouping.toLowerCase()} `, element("small", {}, rows.length ? `a bar is ${each}` : "nothing in this range"));
    charts.stacked(byId("chart"), bars, colourOf, format, setZoom);
    byId("legend").replaceChildren(...labels.map((label) => element("li", {}, charts.named(label, colourOf(label)))));
    const used = [...bars.starts.keys()].filter((at) => labels.some((label) => bars.values.get(label)[at]));
    const columns = labels.map((label) => [label, (at) => bars.values.get(label)[at], format]);
    byId("bars").replaceChildren(charts.table("bars", [["From (UTC)", (at) => charts.stamp(bars.starts[at], bars.width < 24)], ...columns], used));
  }

  function drawDonuts(rows, labelOf, folded, colourOf, grouping) {
    const KINDS = ["With an issue", "Only a guess", "Neither"], byIssue = grouping === "Issue";
    const kindOf = (own) => KINDS[own.some((row) => row.issue) ? 0 : own.some((row) => row.issue_guess) ? 1 : 2];
    const sessionColour = byIssue ? (label) => [0, 3, 7][KINDS.indexOf(label)] : colourOf;
    const sessions = [...sums.sessionsBy(rows, byIssue ? kindOf : (own) => folded(mostly(own, labelOf)))]
      .map(([label, found]) => [label, found.flat(), found.length]);
    const output = [...sums.groups(rows, (row) => folded(labelOf(row)))].map(([label, own]) => [label, own, total(own, "output")]);
    const more = [["Requests", sumOf("requests"), count], ["Output", sumOf("output"), count]];
    for (const [id, slices, colour, heading, columns] of [["session-shares", sessions, sessionColour, "Sessions", more], ["output-shares", output, colourOf, "Output", []]]) {
      const whole = slices.reduce((sum, [, , value]) => sum + value, 0);
      slices.sort((a, b) => colour(a[0]) - colour(b[0]));
      const first = [[grouping, ([label]) => charts.named(label, colour(label))], [heading, ([, , value]) => value, count], ["Share", ([, , value]) => value / whole, share]];
      byId(id).replaceChildren(charts.donut(slices.map(([label, , value]) => [label, colour(label), value]), count), charts.table(id, [...first, ...columns], slices));
    }
  }

  function drawTables(rows, labelOf, colourOf, grouping) {
    const output = total(rows, "output");
    const plain = (...names) => names.map((heading) => [heading.replace(" tokens", ""), sumOf(NUMBERS[heading][0]), NUMBERS[heading][1]]);
    byId("totals").replaceChildren(charts.table("totals", [
      [grouping, ([label]) => charts.named(label, colourOf(label))],
      ...plain("Output tokens"),
      ["Share", ([, own]) => total(own, "output") / output, share],
      ...plain("Requests", "Input tokens", "Cache write tokens", "Cache read tokens", "Thinking tokens", "Tool calls", "Tool errors", "Model time", "Compactions"),
    ], largestFirst(sums.groups(rows, labelOf))));
    byId("models").replaceChildren(charts.table("models", [
      ["Model", ([label]) => label],
      ...plain("Requests"),
      ["Output per request", ratio("output", "requests"), count],
      ["Thinking share", ratio("thinking", "output"), share],
      ["Cache read per request", ratio("cache_read", "requests"), count],
      ["Tool error rate", ratio("tool_errors", "tool_calls"), share],
      ["Seconds per request", ratio("model_ms", "requests", 1e-3), decimal],
      ["Output per second", ratio("output", "model_ms", 1e3), decimal],
    ], largestFirst(sums.groups(rows.filter((row) => row.requests || row.tool_calls), GROUPINGS.Model))));
    byId("largest").replaceChildren(charts.table("largest", [
      ["Began", ([, own]) => charts.stamp(own.reduce((least, row) => Math.min(least, row.start), Infinity))],
      ["Session", ([, own]) => own[0].session?.slice(-8)],
      ...["Person", "Project", "Issue"].map((heading) => [heading, ([, own]) => mostly(own, GROUPINGS[heading])]),
      ...plain("Output tokens", "Cache read tokens", "Requests", "Active time"),
      ["Peak context", ([, own]) => own.reduce((most, row) => Math.max(most, row.peak_context), 0), count],
    ], largestFirst(sums.sessions(rows)).slice(0, MOST_SESSIONS)));
  }

  function offer(id, options) {
    const chosen = byId(id).value;
    byId(id).replaceChildren(...options.map(([text, value = text]) => new Option(text, value, false, value === chosen)));
    byId(id).onchange = draw;
  }

  async function load() {
    const data = await kdgit.load("usage", "usage-data.js"), version = JSON.stringify(data);
    if (version === known || (known && (kdgit.hasSelection() || document.activeElement.matches("input, select")))) return;
    [known, everything] = [version, sums.unpack(data)];
    byId("usage").hidden = !everything.length;
    byId("no-usage").hidden = everything.length > 0;
    if (!everything.length) return;
    const covers = (name) => earliest() >= now() - PRESETS[name];
    preset ??= covers("7d") ? "7d" : sums.within(everything, [now() - PRESETS["30d"], now()]).length ? "30d" : "All";
    offer("person", [["Everyone", ""], ...[...new Set(everything.map((row) => row.person))].filter(Boolean).sort().map((person) => [person])]);
    draw();
  }

  for (const name of Object.keys(PRESETS)) {
    byId("presets").appendChild(element("button", { type: "button" }, name)).onclick = () => {
      preset = name;
      setZoom(null);
    };
  }
  offer("grouping", Object.keys(GROUPINGS).map((name) => [name]));
  offer("number", Object.keys(NUMBERS).map((name) => [name]));
  byId("from").onchange = byId("to").onchange = () => {
    const [from, to] = [byId("from").valueAsNumber / 36e5, byId("to").valueAsNumber / 36e5 + 24];
    if (0 < from && from < to) setZoom([from, to], { isTyped: true });
  };
  byId("zoom-reset").onclick = () => setZoom(null);
  byId("zoom-out").onclick = () => {
    const [from, to] = zoom ?? presetRange(), end = Math.min(now(), to + (to - from) / 2);
    setZoom([end - 2 * (to - from), end]);
  };
  let width = innerWidth;
  const redraw = () => everything.length && draw();
  addEventListener("resize", () => width !== innerWidth && ((width = innerWidth), redraw()));
  addEventListener("theme", redraw);
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
  load();
  if ("live" in document.documentElement.dataset) setInterval(() => document.hidden || load().catch(() => {}), REFRESH_SECONDS * 1000);
})();
