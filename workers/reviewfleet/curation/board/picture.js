// The catalogue at a glance: the heading, the tally and the three charts.
const MOST_BARS = 60;

function drawHeading() {
  const clean = jobs.filter((job) => job.state === "clean").length;
  const states = ["failed", "partial", "cancelled", "unfinished"]
    .map((state) => [jobs.filter((job) => job.state === state).length, state])
    .filter(([n]) => n).map(([n, state]) => `${number(n)} ${state}`);
  const totals = [count(jobs.length, "record"), count(findings.length, "finding"), `${number(clean)} clean`];
  document.title = `${batch.label || batch.batch_id} · Review board`;
  fill("title", batch.label || "Review board");
  fill("summary", [...totals, ...states, batch.model].filter(Boolean).join(" · "));
  fill("incomplete", `${count(jobs.filter(isIncomplete).length, "record")} not fully reviewed`);
  byId("incomplete").hidden = !states.length;
}

function drawTally() {
  const tally = { accept: 0, reject: 0, open: 0 };
  for (const finding of findings) tally[verdictOf(finding)]++;
  fill("tally", `${number(tally.accept)} accepted · ${number(tally.reject)} rejected · ${number(tally.open)} to go`);
  Object.assign(byId("progress"), { max: findings.length || 1, value: findings.length - tally.open });
}

function drawChart(facet) {
  const counts = new Map(filters[facet] === null ? [] : [[filters[facet], 0]]);
  for (const finding of findings) {
    if (passes(finding, facet)) counts.set(finding.facets[facet], (counts.get(finding.facets[facet]) ?? 0) + 1);
  }
  const bars = [...counts].sort((a, b) => (facet === "severity" ? b[0] - a[0] : b[1] - a[1]));
  const most = bars.reduce((largest, [, n]) => Math.max(largest, n), 1);
  const rest = bars.length - MOST_BARS;
  fill(facet, ...bars.slice(0, MOST_BARS).map(([value, n]) => bar(facet, value, n, most)),
    rest > 0 && make("p", { class: "soft" }, `${number(rest)} more: search for one by name`));
}

function bar(facet, value, n, most) {
  const label = facet === "severity" ? SEVERITIES[value] : value;
  const chosen = filters[facet] === value;
  const length = make("i", facet === "severity" ? { "data-severity": value } : {});
  length.style.width = `${(100 * n) / most}%`;
  const click = () => {
    setFilters({ [facet]: chosen ? null : value });
    [...byId(facet).children].find((each) => each.title === label)?.focus();
  };
  return make("button", { class: "bar", title: label, "aria-pressed": chosen, click },
    make("span", { class: "cut" }, label), length, make("b", {}, number(n)));
}
