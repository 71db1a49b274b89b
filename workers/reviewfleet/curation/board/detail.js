// The selected finding: its diff, where else the fix applies, and the buttons that decide it.
const CONTEXT = 110; // Characters kept on each side of a change.
const STATES = {
  failed: "The review failed, so this record has not been checked.",
  cancelled: "The review was cancelled, so this record has not been checked.",
  unfinished: "The review had not finished when this board was written.",
  partial: "The review is partial, so this record may have other problems.",
  clean: "Reviewed, with nothing to decide.",
};
const FIXES = { guess: "the fix is a guess", unknown: "no fix is known" };
const doubtTags = ({ confidence, fix }) =>
  [confidence === "possible" && "possible", FIXES[fix]].filter(Boolean).map((text) => make("span", { class: "tag doubt" }, text));

function drawDetail() {
  const row = selected(), finding = selectedFinding();
  if (!row) {
    const unfiltered = findings.length ? "Nothing matches these filters." : "There are no findings to decide.";
    fill("detail", make("p", { class: "soft" }, unfiltered));
  } else fill("detail", recordLine(row.job), recordNotes(row.job), ...(finding ? findingParts(finding) : []));
  byId("detail").scrollTop = 0;
  const hadFocus = byId("actions").contains(document.activeElement);
  fill("actions", ...(finding ? decidingButtons(finding) : []), undoStack.length > 0 && action("Undo", "u", "undo"));
  if (hadFocus) byId("list").focus();
}

function recordLine({ record, job_id, source, state }) {
  const place = source?.file && source.file.split(/[\\/]/).at(-1) + (source.line ? `, line ${source.line}` : "");
  return make("div", { class: "line" }, make("b", {}, record || job_id),
    place && make("span", { class: "soft", title: source.file }, place), state !== "reviewed" && tag(state));
}

function recordNotes(job) {
  const lines = [STATES[job.state], job.error, job.waiting_for && `Waiting for: ${job.waiting_for}`, ...(job.notes ?? []),
    job.rejected && `Left out: ${count(job.rejected, "finding")} rejected before.`].filter(Boolean);
  return lines.length > 0 && make("p", { class: isIncomplete(job) ? "warning" : "soft" }, lines.join("\n"));
}

function findingParts(finding) {
  const { severity, category } = finding.facets;
  const value = lacksValue(finding, editOf(finding))
    ? currentValue(finding) : diffValues(finding.current, editOf(finding) ?? finding.suggested).flatMap(diffPiece);
  return [
    make("h3", { dir: "auto" }, finding.issue),
    make("div", { class: "line" },
      make("span", { class: "tag" }, make("span", { class: "dot", "data-severity": severity }), ` ${SEVERITIES[severity]}`),
      make("span", { class: "tag" }, category), finding.rule && make("span", { class: "tag", title: "Rule" }, finding.rule),
      ...doubtTags(finding), make("code", { class: "soft" }, finding.path),
      decisions.has(finding.key) && tag(standingOf(finding))),
    make("div", { class: isText(finding.current) ? "diff" : "diff json", dir: "auto" }, ...value),
    ...finding.evidence.map(evidenceLine),
    finding.group.length > 1 && sameFix(finding),
  ];
}

function currentValue({ current }) {
  if (isBlank(current)) return [make("i", { class: "soft" }, "No value")];
  const text = shown(current), hidden = text.length - 4 * CONTEXT;
  if (view.unfolded || hidden < CONTEXT) return [text];
  return [text.slice(0, -hidden), make("button", { class: "fold", click: COMMANDS.f }, `… ${number(hidden)} more characters`)];
}

function evidenceLine({ text, path, records }) {
  const places = [path, ...records].filter(Boolean).join(", ");
  return make("p", { class: "evidence", dir: "auto" }, make("b", {}, "Evidence: "), text, places && make("span", { class: "soft" }, ` (see ${places})`));
}

function diffPiece({ same, gone, added }, index, pieces) {
  if (!same) return [gone && make("del", {}, gone), added && make("ins", {}, added)];
  const head = index === 0 ? "" : same.slice(0, CONTEXT).replace(/\s\S*$/, "");
  const tail = index === pieces.length - 1 ? "" : same.slice(-CONTEXT).replace(/^\S*\s/, "");
  const hidden = same.length - head.length - tail.length;
  if (view.unfolded || hidden < 2 * CONTEXT) return [same];
  return [head, make("button", { class: "fold", click: COMMANDS.f }, `… ${number(hidden)} unchanged characters …`), tail];
}

function sameFix({ group, job, fix }) {
  const records = [...new Set(group.map((each) => each.job))];
  const others = records.filter((each) => each !== job);
  const names = others.slice(0, 3).map((each) => each.record).join(", ");
  const click = () => setFilters({ ...NO_FILTERS, group });
  return make("div", { class: "same" },
    make("b", {}, `The same ${fix === "unknown" ? "finding" : "fix"} appears ${number(group.length)} times, in ${count(records.length, "record")}`),
    names && make("span", {}, `Also in ${names}${others.length > 3 ? ` and ${number(others.length - 3)} more` : ""}`),
    filters.group !== group && make("button", { class: "link", click }, "Go through them"));
}

function action(label, key, style = "") {
  return make("button", { class: style, click: COMMANDS[key] }, `${label} `, make("kbd", {}, key.replace(/[A-Z]/, "⇧$&")));
}

function decidingButtons(finding) {
  const peers = peersOf(finding).length, all = peers > 1 ? ` all ${number(peers)}` : "";
  const accept = { exact: `Accept${all}`, guess: "Accept this guess", unknown: "Give a value" }[finding.fix];
  return [
    action(accept, "a", "primary"), action(`Reject${all}`, "r"), finding.fix !== "unknown" && action("Edit", "e"),
    all && finding.fix === "exact" && action("Accept one", "A"), all && action("Reject one", "R"),
    decisions.has(finding.key) && action(`Reopen${all}`, "x"),
  ];
}
