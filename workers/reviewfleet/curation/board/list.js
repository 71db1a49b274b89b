// The list of fixes, or of records. `selected` is a place in the first, and a record in the second.
let view = "fixes", rows = [], selected = null, drawn = 100;
const nameOf = (job) => [make("b", {}, job.title || job.label), job.title && soft(` ${job.label}`)];
const currentRow = () => rows.find((row) => (row.fix ? row.places.includes(selected) : row.job === selected));
const firstOf = (row) => row && (row.job ?? row.places.find(isOpen) ?? row.places[0]);

function makeRows() {
  const kind = view === "fixes" ? "fix" : "job", found = new Map(), show = byId("show").value;
  for (const place of passing()) {
    if (!found.has(place[kind])) found.set(place[kind], { [kind]: place[kind], places: [] });
    found.get(place[kind]).places.push(place);
  }
  if (kind === "job" && !byId("state").value && Object.values(chosen).every((each) => each === null)) {
    const matches = searcher();
    const isWanted = (job) => (isIncomplete(job) ? show === "incomplete" : show === "clean") || show === "all";
    for (const job of jobs) if (!job.places.length && isWanted(job) && matches(job)) found.set(job, { job, places: [] });
  }
  const all = [...found.values()];
  for (const row of all) {
    row.worst = worstOf(row.places);
    // A fix keeps its place in the list as it is decided.
    row.work = row.fix ? recordsIn(row.places) : row.places.filter(isOpen).length;
    row.name = row.fix ? row.places[0].subject.wrong : row.job.title || row.job.label;
  }
  const orders = {
    work: (a, b) => b.work - a.work || b.worst - a.worst,
    severity: (a, b) => b.worst - a.worst || b.work - a.work,
    name: (a, b) => a.name.localeCompare(b.name),
  };
  return all.sort(orders[byId("sort").value]);
}

function headline(place, most) {
  const { path, issue } = place.finding;
  if (place.right === null) return [soft(`${path}: `), shorten(issue, 3 * most)];
  const wrong = wrongOf(place), right = typedOf(place) ?? place.right;
  return [!place.fix.isSlip && soft(`${path}: `), !wrong ? "add " : !right && "remove ", ...changed(wrong, right, most)];
}

function verdictTag(some) {
  const verdicts = distinct(some.map(verdictOf));
  if (verdicts.includes("disputed")) return tag("disputed");
  if (verdicts.length > 1) return tag(verdicts.includes("open") ? `${number(some.filter(isOpen).length)} to go` : "mixed");
  return verdicts[0] !== "open" && tag(verdicts[0]);
}

function drawRow(row, isSelected) {
  const { job, places: some } = row;
  const parts = job
    ? [make("span", { class: "cut" }, ...nameOf(job)), job.state !== "reviewed" && tag(job.state), some.length && soft(`${number(row.work)} of ${count(some.length, "edit")} to go`)]
    : [make("span", { class: "cut" }, ...headline(some[0], 40)), some.some((place) => place.finding.state === "new") && tag("new"), verdictTag(some),
      soft(row.fix.isSlip || row.work > 1 ? count(row.work, "record") : shorten(some[0].job.label, 18))];
  return make("div", { class: "row", role: "option", "aria-selected": isSelected, ...(isSelected && { id: "current" }), click: () => select(firstOf(row)) },
    make("span", { class: "dot", "data-severity": row.worst, title: SEVERITIES[row.worst] }), ...parts);
}

function drawList() {
  const current = currentRow(), some = rows.flatMap((row) => row.places);
  drawn = Math.max(drawn, rows.indexOf(current) + 20);
  fill("list", ...rows.slice(0, drawn).map((row) => drawRow(row, row === current)),
    rows.length > drawn && button(`Show more (${number(rows.length - drawn)} left)`, () => { drawn += 300; drawList(); }, { class: "link more" }));
  byId("list").setAttribute("aria-activedescendant", current ? "current" : "");
  const edits = `${count(some.length, "edit")} in ${count(recordsIn(some), "record")}`;
  const only = [chosen.job?.label, SEVERITIES[chosen.severity], chosen.category, chosen.field].filter(Boolean).join(", ");
  fill("shown", view === "fixes" ? `${number(rows.length)} ${rows.length === 1 ? "fix" : "fixes"}: ${edits}` : `${number(rows.length)} listed: ${edits}`, only && ` (only ${only})`);
  byId("by-fix").setAttribute("aria-pressed", view === "fixes");
  byId("by-record").setAttribute("aria-pressed", view !== "fixes");
}
