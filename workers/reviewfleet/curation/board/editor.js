// Typing a value, for one place or for all those of a cause. Only the words of the edit are in the box.
const DRAFTS = `drafts:${batch.batch_id}`;
const drafts = recall(DRAFTS, {});
let editing = null;

// With `isOwn`, the box starts empty and the places are listed: a guess is never accepted in bulk, but a typed value may be.
function openEditor(some, place = selected, isOwn = false, start = "") {
  const { finding } = place, targets = targetsOf(some), isMany = targets.length > 1;
  const original = isOwn ? start : typedOf(place) ?? place.right ?? (finding.isBlank ? "" : finding.current);
  editing = { some: targets, place, original, isOwn };
  const isPart = !place.isWhole || (isOwn && finding.span);
  const what = distinct(targets.map((each) => each.finding.field)).length > 1 ? "these fields" : isMany ? finding.field : finding.path;
  fill("editing", `${isPart ? "What replaces the marked words in" : "The new value of"} ${what}, in ${isMany ? `these ${count(targets.length, "place")}` : place.job.title || place.job.label}`);
  fill("around", ...(isMany ? targets.map(drawTarget) : place.right === null ? [finding.issue] : inContext(place)));
  byId("around").className = isMany ? "places" : "diff";
  fill("type", ...Object.entries(TYPES).filter(([name]) => name !== "usual" || finding.isBlank).map(([value, label]) => make("option", { value }, label)));
  byId("type").value = typeFor(place);
  fill("keeping", isMany ? `Accept in ${count(targets.length, "place")}` : "Accept this value");
  byId("empty").hidden = targets.every((each) => each.finding.isBlank);
  byId("later").hidden = isOwn;
  fill("invalid");
  const box = byId("value"), text = (!isOwn && drafts[place.key]) || withNewlines(original);
  const [from, to] = place.isWhole && !isOwn ? quotedIn(text, finding) : [0, text.length];
  box.rows = isMany ? 2 : 6;
  byId("editor").showModal();
  box.value = text.slice(0, to); // A box scrolls to its end, but not to its selection.
  const top = box.scrollHeight - box.clientHeight;
  box.value = text;
  box.focus();
  box.setSelectionRange(from, to);
  box.scrollTop = top && top + box.clientHeight / 2;
}

// Only what would be replaced is marked.
function drawTarget(place) {
  const { job, finding } = place, [start, end] = finding.span ?? [place.start, place.end];
  return make("div", { class: "place" }, ...nameOf(job), soft(` · ${[job.publisher, finding.path].filter(Boolean).join(" · ")}`),
    !finding.isBlank && make("div", { class: "diff", dir: "auto" }, ...inContext(place, { start, end, text: null })));
}

function keepDraft(text) {
  if (editing.isOwn) return;
  if (text === undefined) delete drafts[editing.place.key];
  else drafts[editing.place.key] = text;
  // Another tab may have drafts of its own.
  if (!remember(DRAFTS, { ...recall(DRAFTS, {}), [editing.place.key]: text }) && text) fill("invalid", "This browser can't keep your draft, so a reload would lose it.");
}

// Returns the problem, if there is one.
function acceptEach(some, valueOf) {
  const values = new Map(some.map((place) => [place, valueOf(place)])), every = [...values.values()];
  const problem = every.find((each) => each.problem)?.problem;
  if (problem) return problem;
  const changing = some.filter((place) => !isCurrent(place, values.get(place)));
  return changing.length ? accept(changing, values) : "That is the current value. Reject the finding to keep it.";
}

function acceptTyped() {
  const { some, place, original, isOwn } = editing, type = byId("type").value;
  // Whoever presses Enter to confirm does not mean a line end.
  const box = byId("value").value, typed = isOwn ? box.trim() : /[\r\n]$/.test(original) ? box : box.replace(/\n+$/, "");
  const text = withLineEnds(typed, original, place.finding.current);
  const isSuggested = !isOwn && text === place.right && type === typeFor(place) && !some.some((each) => typedOf(each) !== undefined);
  const whole = ({ isWhole, finding: { span, current } }) => (isOwn && isWhole && span && type === "text" ? current.slice(0, span[0]) + text + current.slice(span[1]) : text);
  const typeAt = (each) => (type === typeFor(place) ? typeFor(each) : type); // Left as it was, each place keeps its own.
  if (isOwn && !text) return fill("invalid", "Type a value.");
  closeUnless(isSuggested ? accept(some) : acceptEach(some, (each) => typedFor(each, whole(each), typeAt(each))));
}

const emptyField = () => closeUnless(acceptEach(editing.some.filter((each) => !each.finding.isBlank), emptied));
const closeUnless = (problem) => (problem ? fill("invalid", problem) : closeEditor());

function closeEditor() {
  keepDraft(undefined);
  closeDialog("editor");
}

// What is typed next must land in a box, since letters would otherwise decide.
const startFilling = () => (byId("filling").hidden ? decide("edit", true) : byId("filler").focus());

// A gap is filled without the editor.
function fillHere() {
  const place = selected, problem = acceptEach([place], () => typedFor(place, byId("filler").value.trim(), typeFor(place)));
  if (problem) say(make("span", { class: "caution" }, problem));
  byId(byId("filling").hidden || selected.fix !== place.fix ? "list" : "filler").focus({ preventScroll: true });
}
