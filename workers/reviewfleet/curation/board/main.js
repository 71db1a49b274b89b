// Commands, and the keys and buttons that run them.
function select(index) {
  Object.assign(view, { at: index, unfolded: false });
  scrollToSelected();
  drawList();
  drawDetail();
}

function refresh(keep) {
  view.rows = visibleRows();
  const records = view.rows.filter((row) => row.isRecord).length;
  fill("shown", `${count(view.rows.length - records, "finding")} in ${count(records, "record")}`);
  byId("rows").style.height = `${view.rows.length * ROW_HEIGHT}px`;
  byId("clear").hidden = Object.keys(filters).every((name) => filters[name] === NO_FILTERS[name]);
  FACETS.forEach(drawChart);
  drawTally();
  select(view.rows.includes(keep) ? view.rows.indexOf(keep) : view.rows.findIndex(isStop));
}

function setFilters(changes) {
  Object.assign(filters, changes);
  for (const name of ["search", "show"]) if (byId(name).value !== filters[name]) byId(name).value = filters[name];
  refresh();
}

function move(step) {
  let index = view.at + step;
  while (view.rows[index] && !isStop(view.rows[index])) index += step;
  if (view.rows[index]) select(index);
}

function nextUndecided() {
  const isOpen = (row) => !row.isRecord && !decisions.has(row.key);
  const later = view.rows.findIndex((row, index) => index > view.at && isOpen(row));
  const index = later >= 0 ? later : view.rows.findIndex(isOpen);
  return index >= 0 ? index : view.at;
}

function decide(entry, onlyThis) {
  const finding = selectedFinding();
  if (!finding) return;
  const accepts = entry?.decision === "accept";
  if (accepts && lacksValue(finding, entry.value)) return openEditor();
  const targets = onlyThis || (accepts && finding.fix !== "exact") ? [finding] : peersOf(finding);
  change(targets.map((each) => [each.key, entry]), finding);
  const verb = !entry ? "Reopened" : accepts ? "Accepted" : "Rejected";
  const done = findings.every((each) => decisions.has(each.key));
  say(`${verb} ${count(targets.length, "finding")}. ${done ? "That was the last one: press s to save." : "Press u to undo."}`);
  const next = entry ? nextUndecided() : view.at;
  // Only a filter on decisions makes rows come and go.
  if (filters.show !== "all") return refresh(view.rows[next]);
  drawTally();
  select(next);
}

function undo() {
  const last = undoStack.pop();
  if (!last) return say("Nothing to undo.");
  write(last.entries);
  say(`Undid ${count(last.entries.length, "decision")}.`);
  refresh(last.at);
}

const COMMANDS = {
  j: () => move(1), ArrowDown: () => move(1), k: () => move(-1), ArrowUp: () => move(-1),
  n: () => select(nextUndecided()),
  a: () => decide({ decision: "accept" }), A: () => decide({ decision: "accept" }, true),
  r: () => decide({ decision: "reject" }), R: () => decide({ decision: "reject" }, true),
  x: () => decide(undefined), X: () => decide(undefined, true),
  e: openEditor, u: undo, s: saveFile,
  f: () => { view.unfolded = !view.unfolded; drawDetail(); },
  p: () => { byId("picture").hidden = !byId("picture").hidden; drawList(); },
  "/": () => byId("search").select(),
  "?": () => byId("keys").showModal(),
  Escape: () => setFilters(NO_FILTERS),
};

function onKey(event) {
  const { key, target } = event, modified = event.ctrlKey || event.metaKey;
  if (byId("editor").open && key === "Enter" && modified) return keepEdit();
  if (modified || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  if (target === byId("search")) {
    if (["Enter", "Escape", "ArrowDown"].includes(key)) byId("list").focus();
    return;
  }
  if (target === byId("show") && key.length > 1) return;
  // Shift narrows a decision; Caps Lock must not.
  const name = !/^[a-z]$/i.test(key) ? key : event.shiftKey ? key.toUpperCase() : key.toLowerCase();
  if (!Object.hasOwn(COMMANDS, name)) return;
  event.preventDefault();
  if (!(event.repeat && /^[arxs]$/i.test(name))) COMMANDS[name](); // A held key would decide findings unseen.
}

const CLICKS = {
  save: saveFile, help: COMMANDS["?"], clear: COMMANDS.Escape, keep: keepEdit,
  load: () => byId("file").click(),
  cancel: () => byId("editor").close(),
  close: () => byId("keys").close(),
  incomplete: () => setFilters({ ...NO_FILTERS, show: "incomplete" }),
};
for (const [id, run] of Object.entries(CLICKS)) byId(id).addEventListener("click", run);
for (const name of ["search", "show"]) byId(name).addEventListener("input", () => setFilters({ [name]: byId(name).value }));
byId("list").addEventListener("scroll", drawList);
byId("file").addEventListener("change", async ({ target }) => {
  if (!target.files.length) return;
  say(loadFile(await target.files[0].text(), selected()));
  target.value = "";
  refresh(selected());
});
addEventListener("keydown", onKey);
addEventListener("resize", drawList);
addEventListener("beforeunload", (event) => atRisk && event.preventDefault());
// Two tabs on one batch would otherwise overwrite each other's decisions.
addEventListener("storage", ({ key }) => {
  if (key !== STORAGE_KEY) return;
  restore();
  if (!byId("editor").open) refresh(selected());
});

restore();
drawHeading();
refresh();
if (decisions.size && selectedFinding() && decisions.has(selected().key)) COMMANDS.n();
say("Press a to accept, r to reject, e to edit, j and k to move, and ? for all the keys.");
