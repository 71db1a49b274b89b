// Working together: names, assigning, and putting off.
let afterNaming = null, planning = null;

const colleagues = () => distinct([me, ...(data.users ?? []), ...present, ...everyEntry().map((each) => each.who), ...[...plans.values()].flatMap((each) => [each.who, each.to])])
  .filter((name) => name && !name.endsWith(OTHER_TAB)).sort();

function showWithNames(dialog, box, name) {
  fill("names", ...colleagues().map((value) => make("option", { value })));
  byId(box).value = name;
  byId(dialog).showModal();
  byId(box).select();
}

function askName(then) {
  afterNaming = then;
  showWithNames("naming", "who", me);
}

function saveNamed() {
  const name = byId("who").value.trim();
  if (!name) return;
  takeName(name);
  closeDialog("naming");
  draw();
  afterNaming?.();
}

function closeDialog(id) {
  byId(id).close();
  byId("list").focus({ preventScroll: true });
}

function openAssigning() {
  const row = currentRow(), publisher = byId("publisher").value ? chosenPublisher() : (row?.job ?? selected?.job)?.publisher;
  const choices = [
    row?.fix && { assign: "cause", name: row.fix.id, title: shorten(row.fix.title, 200) },
    publisher && { assign: "publisher", name: publisher },
  ].filter(Boolean);
  if (!choices.length) return say("Choose a cause or a publisher first.");
  planning = byId("publisher").value ? choices.reverse() : choices;
  fill("assigned", ...planning.map((each, value) => make("option", { value }, each.assign === "cause" ? `This cause: ${shorten(each.title, 70)}` : `This publisher: ${each.name}`)));
  showWithNames("assigning", "assignee", assigneeOf(planning[0].assign, planning[0].name));
}

function assign() {
  const what = planning[byId("assigned").value], to = byId("assignee").value.trim();
  closeDialog("assigning");
  perform([], [], [signed({ ...what, to })]);
  say(`${what.assign === "cause" ? "This cause" : what.name} is assigned to ${to || "nobody"}.`);
  draw();
}

function openPuttingOff(some) {
  planning = some.filter(isOpen);
  if (!planning.length) return say("This is decided already. Reopen it to put it off.");
  const after = (days) => new Date(Date.parse(today()) + days * 86400000).toISOString().slice(0, 10);
  fill("putting-title", `Put off ${count(findingsIn(planning), "finding")}: ${shorten(planning[0].fix.title, 120)}`);
  Object.assign(byId("until"), { min: after(1), value: after(30) });
  byId("why").value = byId("reason").value;
  byId("putting").showModal();
}

function putOff() {
  if (!byId("until").reportValidity()) return;
  const until = byId("until").value, reason = byId("why").value.trim() || undefined;
  closeDialog("putting");
  perform([], [], planning.flatMap((place) => place.subjects).map((each) => signed({ until, ...given(each), reason })));
  finish(`Put off ${count(findingsIn(planning), "finding")} until ${until}.`);
}

function bringBack(some) {
  perform([], [], some.flatMap(putOffsOf).map((each) => signed({ ...each, until: null, reason: undefined })));
  say(`Brought back ${count(findingsIn(some), "finding")}.`);
  draw();
}

// An open list would close if it were filled again, so that is done only when it changes.
function fillChoices(id, choices) {
  const select = byId(id), { value } = select, shows = JSON.stringify(choices);
  if (select.shows === shows) return;
  select.shows = shows;
  fill(id, ...choices.map(([value, label]) => make("option", { value }, label)));
  select.value = value;
}

function drawTeam() {
  const assigned = [...plans.values()].map((each) => each.to), wanted = byId("owner").value.slice(1);
  const names = distinct([me, wanted, ...assigned]).filter(Boolean).sort();
  fillChoices("owner", [["", "Anyone's"], ...names.map((name) => [`:${name}`, name === me ? `Mine (${name})` : `${name}'s`]), [":", "Unassigned"]]);
  byId("owner").hidden = !assigned.some(Boolean) && !byId("owner").value;
  const label = (name) => [name || "No publisher", assigneeOf("publisher", name)].filter(Boolean).join(" → ");
  fillChoices("publisher", [["", "All publishers"], ...publishers.map((name) => [`:${name}`, label(name)])]);
  byId("publisher").hidden = !publishers.some(Boolean);
  const others = present.filter((name) => name !== me);
  fill("present", others.length && `With ${others.join(", ")}`);
}
