// The catalogue at a glance: the heading, the tally and the three charts.
const MOST_BARS = 60;

// The one total is what `check` prints: the sure findings that are neither rejected nor put off.
const isLeftOut = (place) => verdictOf(place) === "rejected" || isPutOff(place);
const isCounted = (finding) => finding.confidence === "sure" && !finding.places.every(isLeftOut);

function drawHeading() {
  document.title = `${batch.label || batch.batch_id} · Review board`;
  fill("title", batch.label || "Review board");
  fill("incomplete", `${count(jobs.filter(isIncomplete).length, "record")} not fully reviewed`);
  byId("incomplete").hidden = !jobs.some(isIncomplete);
  byId("state").hidden = !places.some((place) => place.finding.state);
}

function drawTally() {
  const counted = findings.filter(isCounted), left = findings.filter((each) => each.confidence === "sure" && !isCounted(each));
  const having = (some, test) => some.filter((finding) => finding.places.some(test)).length;
  const open = having(counted, (place) => isOpen(place) && !isPutOff(place)), disputed = having(counted, (place) => verdictOf(place) === "disputed");
  const waiting = having(left, (place) => verdictOf(place) !== "rejected");
  const possible = having(findings.filter((each) => each.confidence !== "sure"), (place) => !isLeftOut(place));
  const some = (pairs) => pairs.filter(([n]) => n).map(([n, word]) => `${number(n)} ${word}`);
  const states = ["failed", "partial", "cancelled", "unfinished"].map((state) => [jobs.filter((job) => job.state === state).length, state]);
  fill("summary", make("b", { id: "total" }, count(counted.length, "finding")),
    [` in ${number(recordsIn(counted))} of ${count(jobs.length, "record")}`, ...some([...states, [possible, "more possible"]]), batch.model].filter(Boolean).join(" · "));
  const out = some([[left.length - waiting, "rejected"], [waiting, "put off"]]).join(", ");
  fill("tally", `${number(counted.length - open)} accepted · ${number(open)} to go`, disputed && ` (${number(disputed)} disputed)`, out && ` · left out: ${out}`);
  Object.assign(byId("progress"), { max: counted.length + left.length || 1, value: counted.length + left.length - open });
  fill("saved", servedTo ? (unsent.length ? "Not saved yet" : `Saved as ${me}`) : me ? `Deciding as ${me}` : "Give your name");
}

function drawChart(facet) {
  const counts = new Map(chosen[facet] === null ? [] : [[chosen[facet], 0]]);
  for (const finding of distinct(passing(facet).map((place) => place.finding)).filter(isCounted)) counts.set(finding[facet], (counts.get(finding[facet]) ?? 0) + 1);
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
