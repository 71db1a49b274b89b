// The selected fix: its places, its evidence, its record and the records that it cites.
let detailShows = null;

function drawRecord(job, finding, place) {
  const cited = new Map(finding?.evidence.filter((each) => each.path).map((each) => [each.path, each]));
  const isOwn = (path) => finding && (path === finding.path || [".", "["].some((sign) => path.startsWith(finding.path + sign)));
  const fields = [...job.fields];
  if (place && !fields.some(([path]) => isOwn(path))) fields.push([finding.path, job.fields.size ? "(missing)" : finding.current]);
  const kindOf = (path) => (isOwn(path) || (!finding && job.byPath.has(path)) ? "found" : cited.has(path) ? "cited" : "");
  const rank = ([path, value]) => ({ found: 0, cited: 1 })[kindOf(path)] ?? (value ? 2 : 3);
  const drawField = ([path, value]) => {
    const isEdit = place && path === finding.path && !place.isWhole;
    const span = isEdit ? [place.start, place.end] : finding && kindOf(path) ? quotedIn(value, finding, cited.get(path)) : [];
    return make("div", { class: `field ${kindOf(path)}` }, soft(path), make("span", { dir: "auto" }, ...marked(value, ...span)));
  };
  const where = [job.file, job.line && `line ${job.line}`].filter(Boolean).join(", ");
  return make("div", { class: place || !finding ? "record" : "record sibling" },
    make("p", {}, finding && !place && soft("Cited record: "), ...nameOf(job), where && soft(` · ${where}`)),
    ...paged(fields.sort((a, b) => rank(a) - rank(b)), drawField, finding && !place ? 3 : 40));
}

function drawPlace(place, isOneOfMany) {
  const isHere = place === selected;
  const only = (label, action) => button(label, (event) => { event.stopPropagation(); decide(action, true); }, { class: "link" });
  return make("div", { class: "place", "aria-current": isHere, ...(isHere && { id: "here" }), click: () => isHere || select(place) },
    make("div", { class: "line" }, make("span", {}, ...nameOf(place.job), soft(` · ${[place.job.publisher, place.finding.path].filter(Boolean).join(" · ")}`)), verdictTag([place]), place.key in drafts && tag("draft"),
      ...(isHere && isOneOfMany ? (isPutOff(place) ? [only("Bring back only this", "reopen")]
        : [place.isExact && only("Accept only here", "accept"), only("Reject only here", "reject"), isOpen(place) && only("Put off only here", "put-off")]) : [])),
    (!place.finding.isBlank || changeAt(place).text !== null) && make("div", { class: "diff", dir: "auto" }, ...inContext(place)));
}

function drawStanding(place) {
  const isDisputed = verdictOf(place) === "disputed", isMixed = standingOf(place).some((each) => !each.path);
  const lines = standingOf(place).map((each) => make("p", {},
    `${!me && isMine(each) ? "You" : ""}${each.who} ${each.decision}ed this${!each.path ? " everywhere" : isMixed ? " here" : ""} on ${each.when.slice(0, 10)}`,
    each.value !== undefined && (each.value ? `, as “${shorten(wordsOf(each, place.finding), LONG)}”` : ", as empty"), each.reason ? `: ${each.reason} ` : ". ",
    isDisputed && button(`Settle it this way ${isGeneralDispute(place) ? "everywhere" : "here"}`, () => settle(place, each), { class: "link" })));
  return lines.length && make("div", { id: "standing", class: isDisputed ? "warning" : "soft" }, isDisputed && make("b", {}, "Colleagues disagree, so this is not applied."), ...lines);
}

function drawFix(row) {
  const { finding, job } = selected, { isSlip } = row.fix, hidden = row.fix.places.length - row.places.length;
  const doubt = (text) => make("span", { class: "tag doubt" }, text), isWaiting = isPutOff(selected);
  fill("change", make("h3", {}, ...causeLine(selected, 60)), make("div", { class: "line" },
    soft([count(row.work, "record"), SEVERITIES[finding.severity], finding.ruleName || finding.category, hidden && `${count(hidden, "more place")} not listed, and left alone`].filter(Boolean).join(" · ")),
    finding.state && tag(finding.state), finding.confidence === "possible" && doubt("possible"),
    finding.fix === "guess" && doubt("the fix is a guess"), selected.right === null && doubt("no fix is known"), ...assigneesOf(selected).map(ownerTag)));
  const siblings = distinct(finding.evidence.flatMap((each) => each.records));
  const rival = selected.right !== null && rivalOf(selected);
  fill("detail",
    make("div", { class: "places" }, ...paged(row.places, (place) => drawPlace(place, row.places.length > 1), Math.max(20, row.places.indexOf(selected) + 5))),
    drawStanding(selected),
    ...putOffsOf(selected).slice(0, 1).map((each) => make("p", { class: "warning" }, `${each.who || "You"} put this off until ${each.until}${each.reason ? `: ${each.reason}` : "."}`)),
    ...unconfirmedOn(selected.subject).map((each) => make("p", { class: "warning" },
      `${each.who} ${each.decision}ed this on ${each.when.slice(0, 10)}${each.reason ? ` (${each.reason})` : ""}, but several records go by the name ${each.record}. Confirm it by deciding again.`)),
    rival && make("p", { class: "warning" }, "This conflicts with an accepted fix: ", ...headline(rival, 60)),
    ...drawEvidence(selected),
    ...paged(siblings, (label) => (jobsByLabel.has(label) ? drawRecord(jobsByLabel.get(label), finding) : soft(`Cited record: ${label} (not in this batch)`)), 2),
    drawRecord(job, finding, selected));
  const n = recordsIn(targetsOf(row.places)), many = n > 1 ? ` in ${count(n, "record")}` : "";
  fill("accepting", selected.isExact ? `Accept${many}` : selected.right === null ? "Give a value…" : "Confirm a value…");
  fill("rejecting", isSlip && !hidden ? "Reject everywhere" : `Reject${many}`);
  fill("giving", `One value for all ${number(targetsOf(row.places).length)}…`);
  fill("reopening", isWaiting ? "Bring back" : "Reopen");
  for (const id of ["accept", "reject", "edit", "put-off"]) byId(id).hidden = isWaiting;
  byId("give").hidden = isWaiting || targetsOf(row.places).length < 2 || (selected.isExact && row.fix.isAlike);
  byId("edit").hidden ||= !selected.isExact;
  byId("filling").hidden = isWaiting || !finding.isGap;
  byId("accept").hidden ||= finding.isGap;
  fill("filled", `${finding.path} of ${job.title || job.label}`);
  byId("scope").hidden = !(!isWaiting && isSlip && !hidden && selected.isExact && finding.confidence === "sure");
}

function drawJob(job) {
  fill("change", make("h3", {}, ...nameOf(job)), make("div", { class: "line" }, tag(job.state), soft(count(job.findings.length, "finding")),
    job.places.length && button("List its causes", listFixes, { class: "link" })));
  const notes = [job.error, job.waiting_for, ...(job.notes ?? []), job.rejected && `${count(job.rejected, "finding")} rejected before`];
  fill("detail", ...notes.filter(Boolean).map((each) => make("p", { class: "warning" }, each)),
    ...paged(job.places, (place) => make("p", {}, ...headline(place, 60), place.fix.isSlip && soft(` in ${place.finding.path} `), verdictTag([place])), 10), drawRecord(job));
}

function drawDetail() {
  const row = currentRow();
  // What the curator has unfolded or scrolled to stays, unless something in it has changed.
  // The server sends lines back in its own form and order, and that is no change.
  const gist = (each) => JSON.stringify([each.who, each.path || "", each.decision, each.value, each.until, each.reason || "", each.when.slice(0, 10)]);
  const about = (place) => [place.key in drafts, [...standingOf(place), ...putOffsOf(place)].map(gist).sort()];
  const shows = [selected, JSON.stringify([row?.places.map(about), done.length, me, row?.fix && assigneesOf(selected)])];
  if (shows.every((each, index) => each === detailShows?.[index])) return;
  const isSame = selected === detailShows?.[0], top = document.querySelector("#detail .places")?.scrollTop;
  if (!isSame) byId("filler").value = "";
  detailShows = shows;
  for (const id of ["accept", "reject", "edit", "give", "put-off", "reopen", "reason", "scope"]) byId(id).hidden = !row?.fix;
  if (!row?.fix) byId("filling").hidden = true;
  if (row?.fix) drawFix(row);
  else if (row) drawJob(row.job);
  else {
    fill("change", make("h3", {}, places.length ? "Nothing passes these filters." : "There are no findings."));
    fill("detail");
  }
  if (isSame && top) byId("here")?.parentElement.scrollTo(0, top);
  else showInside(byId("here"));
}
