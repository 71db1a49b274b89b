// The catalogue at a glance: the heading, the tally and the three charts.
const MOST_BARS = 60;

function drawHeading() {
  const states = ["clean", "failed", "partial", "cancelled", "unfinished"]
    .map((state) => [jobs.filter((job) => job.state === state).length, state])
    .filter(([n]) => n).map(([n, state]) => `${number(n)} ${state}`);
  const findings = jobs.reduce((sum, job) => sum + job.findings.length, 0);
  const totals = [count(jobs.length, "record"), `${count(findings, "finding")} in ${count(recordsIn(places), "record")}`];
  document.title = `${batch.label || batch.batch_id} · Review board`;
  fill("title", batch.label || "Review board");
  fill("summary", [...totals, ...states, batch.model].filter(Boolean).join(" · "));
  fill("incomplete", `${count(jobs.filter(isIncomplete).length, "record")} not fully reviewed`);
  byId("incomplete").hidden = !jobs.some(isIncomplete);
  byId("state").hidden = !places.some((place) => place.finding.state);
}

function drawTally() {
  const tally = { accepted: 0, rejected: 0, disputed: 0, open: 0 };
  for (const place of places) tally[verdictOf(place)]++;
  const disputed = tally.disputed ? ` · ${number(tally.disputed)} disputed` : "";
  fill("tally", `Edits: ${number(tally.accepted)} accepted · ${number(tally.rejected)} rejected${disputed} · ${number(tally.open)} to go`);
  Object.assign(byId("progress"), { max: places.length || 1, value: tally.accepted + tally.rejected });
  fill("saved", servedTo ? (unsent.length ? "Not saved yet" : `Saved as ${me}`) : me && `Deciding as ${me}`);
}

function drawChart(facet) {
  const counts = new Map(chosen[facet] === null ? [] : [[chosen[facet], 0]]);
  for (const finding of distinct(passing(facet).map((place) => place.finding))) counts.set(finding[facet], (counts.get(finding[facet]) ?? 0) + 1);
  const bars = [...counts].sort((a, b) => (facet === "severity" ? b[0] - a[0] : b[1] - a[1]));
  const most = bars.reduce((largest, [, n]) => Math.max(largest, n), 1);
  const rest = bars.length - MOST_BARS;
  fill(facet, ...bars.slice(0, MOST_BARS).map(([value, n]) => bar(facet, value, n, most)),
    rest > 0 && make("p", { class: "soft" }, `${number(rest)} more: search for one by name`));
}

function bar(facet, value, n, most) {
  const label = facet === "severity" ? SEVERITIES[value] : value;
  const isChosen = chosen[facet] === value;
  const length = make("i", facet === "severity" ? { "data-severity": value } : {});
  length.style.width = `${(100 * n) / most}%`;
  const click = () => {
    chosen[facet] = isChosen ? null : value;
    refilter();
    [...byId(facet).children].find((each) => each.title === label)?.focus();
  };
  return make("button", { class: "bar", title: label, "aria-pressed": isChosen, click },
    make("span", { class: "cut" }, label), length, make("b", {}, number(n)));
}
