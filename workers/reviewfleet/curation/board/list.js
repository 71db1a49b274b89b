// The list of fixes, or of records. `selected` is a place in the first, and a record in the second.
let view = "fixes", rows = [], selected = null, drawn = 100;
const nameOf = (job) => [make("b", {}, job.title || job.label), job.title && soft(` ${job.label}`)];
const currentRow = () => rows.find((row) => (row.fix ? row.places.includes(selected) : row.job === selected));
const firstOf = (row) => row && (row.job ?? row.places.find(isOpen) ?? row.places[0]);

const isDoubted = (row) => row.places[0].finding.confidence === "possible";

function makeRows() {
  const kind = view === "fixes" ? "fix" : "job", found = new Map(), show = byId("show").value;
  for (const place of passing()) {
    if (!found.has(place[kind])) found.set(place[kind], { [kind]: place[kind], places: [] });
    found.get(place[kind]).places.push(place);
  }
  if (kind === "job" && !["state", "publisher", "owner"].some((id) => byId(id).value) && Object.values(chosen).every((each) => each === null)) {
    const matches = searcher();
    const isWanted = (job) => (isIncomplete(job) ? show === "incomplete" : show === "clean") || show === "all";
    for (const job of jobs) if (!job.places.length && isWanted(job) && matches(job)) found.set(job, { job, places: [] });
  }
  const all = [...found.values()];
  for (const row of all) {
    row.worst = worstOf(row.places);
    // A fix keeps its place in the list as it is decided.
    row.work = row.fix ? recordsIn(row.places) : row.places.filter(isOpen).length;
    row.name = row.fix ? (isOneEdit(row.fix) ? row.places[0].subject.wrong : row.fix.title) : row.job.title || row.job.label;
  }
  const orders = {
    weight: (a, b) => (a.fix ? isDoubted(a) - isDoubted(b) || b.fix.weight - a.fix.weight : orders.work(a, b)),
    work: (a, b) => b.work - a.work || b.worst - a.worst,
    severity: (a, b) => b.worst - a.worst || b.work - a.work,
    name: (a, b) => a.name.localeCompare(b.name),
  };
  return all.sort(orders[byId("sort").value]);
}

function headline(place, most) {
  const { path, issue } = place.finding;
  if (place.right === null) return [soft(`${path}: `), shorten(issue, 3 * most)];
  const wrong = replacementOf(place) === undefined ? wrongOf(place) : place.finding.current, right = typedOf(place) ?? replacementOf(place) ?? place.right;
  return [!place.fix.isSlip && soft(`${path}: `), !wrong ? "add " : !right && "remove ", ...changed(wrong, right, most)];
}

function causeLine(place, most) {
  const { fix } = place, fields = (fix.fields ??= distinct(fix.places.map((each) => each.finding.field)));
  // One place's own value would not speak for the others.
  const isTypedAlike = fix.places.every((each) => acceptedWords(each) === acceptedWords(place));
  if (isOneEdit(fix) && isTypedAlike && (fix.isSlip || fields.length === 1)) return headline(place, most);
  if (isOneEdit(fix)) return changed(wrongOf(place), place.right, most);
  return [shorten(fix.title, 3 * most), soft(` ${fields.slice(0, 2).join(", ")}${fields.length > 2 ? ", …" : ""}`)];
}

function verdictTag(some) {
  const verdicts = distinct(some.map(verdictOf));
  if (some.every(isPutOff)) return make("span", { class: "tag doubt" }, `until ${putOffsOf(some[0])[0].until}`);
  if (verdicts.includes("disputed")) return tag("disputed");
  if (verdicts.length > 1) return tag(verdicts.includes("open") ? `${number(findingsIn(some.filter(isOpen)))} to go` : "mixed");
  return verdicts[0] !== "open" && tag(verdicts[0]);
}

const ownerTag = (name) => make("span", { class: "tag owner", title: `Assigned to ${name}` }, name);

function doubtTag({ confidence, kind, fix }) {
  const words = [confidence === "possible" && "possible", fix === "guess" && (kind === "draft" ? "drafted" : "guess")].filter(Boolean);
  return words.length && make("span", { class: "tag doubt" }, words.join(", "));
}

function drawRow(row, isSelected) {
  const { job, places: some } = row;
  const owner = job ? assigneeOf("publisher", job.publisher) : assigneeOf("cause", row.fix.id);
  const parts = job
    ? [make("span", { class: "what" }, ...nameOf(job)), job.state !== "reviewed" && tag(job.state), owner && ownerTag(owner), some.length && soft(`${number(findingsIn(some.filter(isOpen)))} to go`)]
    : [make("span", { class: "what" }, ...causeLine(some[0], 40), row.work === 1 && make("span", { class: "soft label" }, some[0].job.label)),
      some.some((place) => place.finding.state === "new") && tag("new"), doubtTag(some[0].finding), owner && ownerTag(owner), verdictTag(some), soft(count(row.work, "record"))];
  return make("div", { class: "row", role: "option", "aria-selected": isSelected, ...(isSelected && { id: "current" }), click: () => select(firstOf(row)) },
    make("span", { class: "dot", "data-severity": row.worst, title: SEVERITIES[row.worst] }), ...parts);
}

function drawList() {
  const current = currentRow(), some = rows.flatMap((row) => row.places);
  drawn = Math.max(drawn, rows.indexOf(current) + 20);
  fill("list", ...rows.slice(0, drawn).map((row) => drawRow(row, row === current)),
    rows.length > drawn && button(`Show more (${number(rows.length - drawn)} left)`, () => { drawn += 300; drawList(); }, { class: "link more" }));
  byId("list").setAttribute("aria-activedescendant", current ? "current" : "");
  const only = [chosen.job?.label, SEVERITIES[chosen.severity], chosen.category, chosen.field].filter(Boolean).join(", ");
  const listed = distinct(some.map((place) => place.finding)).filter(isCounted).length, total = findings.filter(isCounted).length;
  fill("shown", count(rows.length, view === "fixes" ? "cause" : "record"), listed !== total && byId("show").value !== "put off" && `, with ${number(listed)} of the ${count(total, "finding")}`, only && ` (only ${only})`);
  byId("by-fix").setAttribute("aria-pressed", view === "fixes");
  byId("by-record").setAttribute("aria-pressed", view !== "fixes");
}
