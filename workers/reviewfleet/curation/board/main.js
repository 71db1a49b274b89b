// Selection, keys and buttons.
function draw() {
  drawTeam();
  rows = makeRows();
  if (!currentRow()) selected = firstOf(rows.find((row) => row.places.some(isOpen)) ?? rows[0]);
  drawTally();
  if (!byId("picture").hidden) FACETS.forEach(drawChart);
  drawList();
  drawDetail();
}

// Scrolls an element's own list, and not the page.
function showInside(element) {
  if (!element) return;
  const list = element.parentElement, top = element.offsetTop;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + element.offsetHeight - list.clientHeight));
}

function isInSight(element) {
  const { left, top, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + 20, top + Math.min(height / 2, 24)));
}

const isFixInSight = () => isInSight(byId("change")) && byId("detail").getBoundingClientRect().top + 100 < innerHeight;

function reveal() {
  byId("detail").scrollTop = 0;
  showInside(byId("current"));
  showInside(byId("here"));
  if (byId("pane").getBoundingClientRect().bottom > innerHeight || !isInSight(byId("change"))) byId("pane").scrollIntoView();
}

function select(next) {
  if (next && next.fix !== selected?.fix) clearRemarks();
  if (next) selected = next;
  if (pinned !== selected) pinned = null;
  draw();
  reveal();
}

function step(by) {
  select(firstOf(rows[rows.indexOf(currentRow()) + by]));
}

function stepPlace(by) {
  const row = currentRow();
  if (row?.fix) select(row.places[row.places.indexOf(selected) + by]);
}

function advance(skip = 0) {
  const at = rows.indexOf(currentRow()) + skip;
  select(firstOf([...rows.slice(at), ...rows.slice(0, at)].find((row) => row.places.some((place) => verdictOf(place) === "open"))));
}

function refilter() {
  drawn = 100;
  selected = pinned = null;
  draw();
  showInside(byId("current"));
}

function setView(name) {
  view = name;
  chosen.job = null;
  refilter();
}

function listFixes() {
  if (view === "fixes" || !selected?.places.length) return;
  [view, chosen.job] = ["fixes", selected];
  refilter();
}

function clearFilters(show = "all") {
  for (const name of Object.keys(chosen)) chosen[name] = null;
  byId("search").value = byId("state").value = byId("publisher").value = byId("owner").value = "";
  byId("show").value = show;
  refilter();
}

function toggleCharts() {
  byId("picture").hidden = !byId("picture").hidden;
  byId("charts").setAttribute("aria-expanded", !byId("picture").hidden);
  draw();
}

const DECIDING = { a: "accept", r: "reject", e: "edit", x: "reopen", m: "give", t: "put-off" };
const KEYS = {
  j: () => step(1), ArrowDown: () => step(1), k: () => step(-1), ArrowUp: () => step(-1),
  l: () => stepPlace(1), ArrowRight: () => stepPlace(1), h: () => stepPlace(-1), ArrowLeft: () => stepPlace(-1),
  n: () => advance(1), u: undo, s: saveFile, p: toggleCharts, Enter: listFixes, Escape: () => clearFilters(),
  v: () => setView(view === "fixes" ? "records" : "fixes"),
  f: () => document.querySelectorAll(".fold").forEach((each) => each.click()),
  g: openAssigning, b: () => byId("publisher").focus(), i: startFilling,
  "/": () => byId("search").focus(), "?": () => byId("keys").showModal(),
};

function actionFor({ key, target, ctrlKey, metaKey, altKey, shiftKey, repeat, isComposing }) {
  if (isComposing) return null;
  if (byId("editor").open) return key === "Enter" && (ctrlKey || metaKey) && !repeat && acceptTyped;
  const submit = { naming: saveNamed, assigning: assign, putting: putOff }[document.querySelector("dialog[open]")?.id];
  if (submit) return key === "Enter" && !target.matches("button") && !repeat && submit;
  if (target.id === "filler" && key === "Enter") return !repeat && fillHere;
  if (ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return null;
  if (target.matches("select, main input:not([type=checkbox])")) {
    if (key !== "Escape" && key !== "Enter") return null;
    return () => {
      if (key === "Escape" && target.id === "search") clearFilters();
      byId("list").focus({ preventScroll: true });
    };
  }
  if (target.matches("button, a") && ["Enter", " "].includes(key)) return repeat && (() => {});
  const name = DECIDING[key.toLowerCase()];
  return name ? !repeat && (() => decide(name, shiftKey)) : KEYS[key];
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
// The second click of a double click would land on a fix that the curator has not seen.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.stopPropagation(), true);

const CLICKS = {
  undo, charts: toggleCharts, save: saveFile, named: saveNamed, apply: () => { byId("in-place").checked = false; return preview(); }, write, "in-place": preview,
  saved: () => askName(), assign: openAssigning, "assign-it": assign, "put-it-off": putOff, fill: fillHere, empty: emptyField,
  keep: acceptTyped, discard: closeEditor, later: () => byId("editor").close(), leave: () => byId("applying").close(),
  help: KEYS["?"], close: () => byId("keys").close(), load: () => byId("file").click(), clear: KEYS.Escape,
  "by-fix": () => setView("fixes"), "by-record": () => setView("records"),
  incomplete: () => { view = "records"; clearFilters("incomplete"); },
};
for (const [id, click] of Object.entries(CLICKS)) byId(id).addEventListener("click", () => click());
for (const name of Object.values(DECIDING)) byId(name).addEventListener("click", () => decide(name, false));
for (const id of ["search", "show", "state", "sort", "publisher", "owner"]) byId(id).addEventListener("input", () => {
  if (id === "show" && ["clean", "incomplete"].includes(byId("show").value)) view = "records";
  refilter();
});
for (const each of document.querySelectorAll(".cancel")) each.addEventListener("click", () => closeDialog(each.closest("dialog").id));
byId("assigned").addEventListener("input", ({ target }) => (byId("assignee").value = assigneeOf(planning[target.value].assign, planning[target.value].name)));
byId("value").addEventListener("input", () => keepDraft(byId("value").value));
byId("editor").addEventListener("close", draw);
byId("file").addEventListener("change", async ({ target }) => {
  if (!target.files.length) return;
  say(loadFile(await target.files[0].text(), target.files[0].name));
  target.value = "";
  draw();
});
addEventListener("pageshow", draw);
addEventListener("beforeunload", (event) => (atRisk || unsent.length) && event.preventDefault());
addEventListener("storage", () => {
  if (servedTo || atRisk) return;
  me = recall("name", me);
  rebuild(data, (log = recall(LOG, log))); // Another tab has decided something.
  draw();
});

byId(servedTo ? "save" : "apply").hidden = true;
byId("saved").disabled = byId("load").hidden = Boolean(data.users); // A file has colleagues' names in it.
selected = places.find((place) => place.key in drafts);
if (selected) say("You have a draft for this fix. Press e to go on with it.");
drawHeading();
draw();
if (servedTo) listen();
