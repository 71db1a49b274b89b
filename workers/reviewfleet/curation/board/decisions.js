// What Accept, Reject, Reopen and Undo do.
let done = [];
const now = () => new Date().toISOString().replace(/\.\d+Z/, "+00:00");
const mine = (key) => entriesAt(key).filter(isMine);
const given = (subject) => Object.fromEntries(Object.entries(subject).filter(([name, each]) => each || name === "wrong" || (name === "right" && each === "")));

function entryFor(subject, decision, { value, is_json } = {}, reason = byId("reason").value.trim()) {
  return { decision, ...given(subject), value, is_json, who: me, reason: reason || undefined, when: now() };
}

function perform(add, withdraw = [], plans = []) {
  add = [...new Map(add.map((each) => [keyOf(each) + each.who, each])).values()];
  const replaced = add.flatMap((entry) => entriesAt(keyOf(entry)).filter((each) => each.who === entry.who || (entry.who === me && isMine(each))));
  const change = { add, withdraw: distinct([...withdraw, ...replaced]), plans };
  done.push({ ...change, before: plans.map(planBefore), at: selected });
  pinned = null;
  fill("news");
  commit(change);
}

function undo() {
  const last = done.pop();
  if (!last) return say("There is nothing to undo.");
  // A plan that a colleague has changed since is theirs.
  const isStill = (plan) => ["who", "to", "until"].every((name) => plans.get(planKey(plan))?.[name] === plan[name]);
  commit({ add: last.withdraw, withdraw: last.add, plans: last.before.filter((_, at) => isStill(last.plans[at])).map(signed) });
  say("Undone.");
  select(last.at);
}

// The characters that a place would change, and what it would put there.
function spanOf(place, text = typedOf(place) ?? place.right ?? "") {
  let { start, end } = place;
  const { current, isText } = place.finding;
  if (!place.isWhole || !isText) return { start, end, text };
  const [head, tail] = sharedEnds(current, text);
  return { start: head, end: end - tail, text: text.slice(head, text.length - tail) };
}

const wholeSpan = (place, text) => ({ start: 0, end: place.finding.current.length, text });
const acceptedSpan = (place) => (replacementOf(place) === undefined ? spanOf(place) : wholeSpan(place, replacementOf(place)));

function rivalOf(place, typed) {
  const a = typed?.isAll ? wholeSpan(place, typed.value) : spanOf(place, typed?.value);
  return place.job.byPath.get(place.finding.path).find((other) => {
    if (other.finding === place.finding || other.key === place.key || verdictOf(other) !== "accepted") return false;
    const b = acceptedSpan(other);
    return a.start === b.start ? a.end !== b.end || a.text !== b.text : a.start < b.end && b.start < a.end;
  });
}

// Places that were decided one by one are left alone, unless there is nothing else to decide.
function targetsOf(some) {
  const open = some.filter((place) => verdictOf(place) === "open");
  return open.length ? open : some;
}

const isWholeSlip = (some) => some[0].fix.isSlip && some.length === some[0].fix.places.length;

function acceptances({ subjects, finding, start, end }, typed) {
  if (typed?.isAll) return [entryFor(finding.whole, "accept", typed)];
  if (typed?.value === undefined || subjects.length === 1) return subjects.map((each) => entryFor(each, "accept", typed));
  return [entryFor(finding.whole, "accept", { value: finding.current.slice(0, start) + typed.value + finding.current.slice(end) })];
}

// What was typed for a place stays when it is accepted again.
function typedBefore(place) {
  if (isRetyped(place)) return { value: typedOf(place) };
  return [...mine(place.key), ...(verdictOf(place) === "accepted" ? standingOf(place) : [])].find((each) => each.value !== undefined);
}

// `values` has what the curator typed for each place. Returns the problem, if there is one.
function accept(some, values) {
  const targets = values ? some : targetsOf(some), rivalAt = (place) => rivalOf(place, values?.get(place));
  const clashing = targets.find(rivalAt);
  if (clashing) {
    const rival = rivalAt(clashing);
    return `Not accepted: in ${clashing.job.label}, this conflicts with the accepted fix “${shorten(wrongOf(rival))}” → “${shorten(acceptedWords(rival) ?? rival.right)}”. Reopen that one first.`;
  }
  const add = targets.flatMap((place) => acceptances(place, values?.get(place) ?? typedBefore(place)));
  const typed = values?.get(some[0]), isSlip = some[0].fix.isSlip && (values ? targetsOf(some[0].fix.places) : some[0].fix.places).length === some.length;
  const isGeneral = byId("always").checked && !byId("scope").hidden && isSlip && !typed?.isAll;
  if (isGeneral) add.push(entryFor(everywhere(some[0].subject), "accept", typed));
  const outdated = isWholeSlip(some) && targets.length === some.length ? mine(some[0].anyKey).filter((each) => each.decision === "reject") : [];
  perform(add, [...outdated, ...(values ? targets.flatMap((place) => mine(place.finding.wholeKey)) : [])]);
  finish(`Accepted in ${count(recordsIn(targets), "record")}${isGeneral ? ", and wherever it is found later" : ""}.`, targets);
}

function reject(some, isGeneral) {
  const targets = targetsOf(some);
  const own = isGeneral ? targets.filter((place) => mine(place.key).length) : targets;
  const subjects = [...own.flatMap((place) => place.subjects), ...(isGeneral ? [everywhere(some[0].subject)] : [])];
  perform(subjects.map((each) => entryFor(each, "reject")), targets.flatMap((place) => mine(place.finding.wholeKey)));
  finish(isGeneral ? `Rejected everywhere: “${shorten(wrongOf(some[0]))}” stays, in new records too.` : `Rejected in ${count(recordsIn(targets), "record")}.`, some);
}

function reopen(some, isAll) {
  const own = some.flatMap((place) => [...place.subjects.map(keyOf), place.finding.wholeKey, ...(isAll ? [place.anyKey] : [])].flatMap(mine));
  if (!own.length) return say("You have no decision of your own on just this. To differ, accept or reject it.");
  perform([], own);
  say("Reopened.");
  draw();
}

const isGeneralDispute = (place) => standingOf(place).every((each) => !each.path);

// A dispute about one place is settled only there. Whoever holds otherwise everywhere gets an exception, and keeps the rest.
function settle(place, kept) {
  const { who, when, reason, decision, value, is_json, ...subject } = kept, why = byId("reason").value.trim() || reason;
  if (isGeneralDispute(place)) perform([entryFor(subject, decision, kept, why)], standingOf(place));
  else {
    const { wholeKey, whole, places } = place.finding, staysRetyped = keyOf(kept) === wholeKey;
    const subjects = staysRetyped ? places.flatMap((each) => each.subjects) : place.subjects;
    const own = (staysRetyped ? [whole] : subjects).map((each) => entryFor(each, decision, kept, why));
    const isAgainst = (each) => each.who !== me && (staysRetyped ? each.decision === "reject" : differ(each, kept));
    const exceptions = subjects.flatMap((about) => entriesAt(keyOf(everywhere(about))).filter(isAgainst)
      .map((each) => ({ ...entryFor(staysRetyped ? whole : about, decision, kept, `${me || "A colleague"} settled this place for them`), who: each.who })));
    perform([...own, ...exceptions], [wholeKey, ...subjects.map(keyOf)].flatMap(entriesAt));
  }
  finish("Settled.");
}

function clearRemarks() {
  byId("reason").value = "";
  byId("always").checked = false;
}

function finish(message, some = []) {
  const disputed = some.filter((place) => verdictOf(place) === "disputed");
  say(disputed.length ? make("span", { class: "caution" }, `Your view is recorded. It is disputed in ${count(recordsIn(disputed), "record")}, and stays open there.`) : message);
  clearRemarks();
  advance();
}

// Every key and button comes through here.
function decide(action, onlyHere) {
  const row = currentRow();
  if (!row?.fix) return;
  if (!isFixInSight() || (onlyHere && !isInSight(byId("here")))) {
    reveal();
    return say("Nothing was decided, because the fix was out of sight. Here it is.");
  }
  const one = row.places.filter((place) => place.key === selected.key);
  const isSingly = action === "accept" ? !selected.isExact : action === "edit" && !(selected.isExact && row.fix.isAlike);
  const some = onlyHere || isSingly ? one : row.places.filter((place) => isPutOff(place) === isPutOff(selected));
  // Until the offline page has a name, it can't tell a change of mind from a dispute.
  if (!me && some.some((place) => standingOf(place).some((each) => !isMine(each)))) return askName(() => decide(action, onlyHere));
  if (isPutOff(selected)) return action === "reopen" ? bringBack(some) : say("This is put off. Press x to bring it back first.");
  if (action === "put-off") return openPuttingOff(some);
  const verdicts = new Set(some.map(verdictOf));
  if (action !== "reopen" && !verdicts.has("open") && verdicts.has("accepted") && verdicts.has("rejected")) {
    return say("Its places were decided differently, so nothing was changed. Decide one of them, or press x to reopen all.");
  }
  if (action === "reject") return reject(some, !onlyHere && isWholeSlip(some));
  if (action === "reopen") return reopen(some, !onlyHere && some.length === row.fix.places.length);
  if (action === "give") return openEditor(some, selected, true, byId("filler").value);
  if (action === "edit" || !selected.isExact) return openEditor(some);
  const drafted = some.find((place) => place.key in drafts);
  if (drafted) return openEditor(row.fix.isAlike ? some : [drafted], drafted);
  const problem = accept(some);
  if (problem) say(make("span", { class: "caution" }, problem));
}
