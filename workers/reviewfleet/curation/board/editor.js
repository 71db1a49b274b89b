// The editor holds only what replaces the wrong words, or the whole value if the finding is about that.
const DRAFTS = `drafts:${batch.batch_id}`;
const drafts = recall(DRAFTS, {});
let editing = null;
const withNewlines = (text) => text.replace(/\r\n?/g, "\n");

function openEditor(some, place = selected) {
  const { finding } = place, isMissing = !finding.isText && finding.current === "null", typed = typedOf(place);
  const stored = isMissing && typeof parsed(typed) === "string" ? parsed(typed) : typed;
  editing = { some, place, isMissing, original: stored ?? place.right ?? (isMissing ? "" : finding.current) };
  fill("editing", `${place.isWhole ? "The new value of" : "What replaces the marked words in"} ${finding.path}, in ${some.length > 1 ? count(recordsIn(some), "record") : place.job.title || place.job.label}`);
  fill("around", ...(place.right === null ? [finding.issue] : inContext(place)));
  fill("invalid");
  const box = byId("value"), text = drafts[place.key] ?? withNewlines(editing.original);
  const [start, end] = place.isWhole ? quotedIn(text, finding) : [0, text.length];
  byId("editor").showModal();
  box.value = text.slice(0, end); // A box scrolls to its end, but not to its selection.
  const top = box.scrollHeight - box.clientHeight;
  box.value = text;
  box.focus();
  box.setSelectionRange(start, end);
  box.scrollTop = top && top + box.clientHeight / 2;
}

function keepDraft(text) {
  if (text === undefined) delete drafts[editing.place.key];
  else drafts[editing.place.key] = text;
  // Another tab may have drafts of its own.
  if (!remember(DRAFTS, { ...recall(DRAFTS, {}), [editing.place.key]: text }) && text) fill("invalid", "This browser can't keep your draft, so a reload would lose it.");
}

// A text box turns every line end into \n. Each line gets back the one that it had.
function withLineEnds(typed, original, field) {
  const ends = original.match(/\r\n?|\n/g) ?? [], usual = field.match(/\r\n?|\n/)?.[0] ?? "\n";
  const [head, tail] = sharedEnds(withNewlines(original), typed);
  let seen = 0, left = typed.split("\n").length - 1;
  return typed.replace(/\n/g, (_, at) => {
    seen++, left--;
    return at < head ? ends[seen - 1] : at >= typed.length - tail ? ends[ends.length - 1 - left] : usual;
  });
}

function acceptTyped() {
  const { some, place, original, isMissing } = editing, { current, isText } = place.finding;
  let value = withLineEnds(byId("value").value, original, current);
  const kind = (text) => Object.prototype.toString.call(parsed(text)).slice(8, -1).toLowerCase();
  if (place.isWhole && !value.trim()) return fill("invalid", "This finding needs a value.");
  if (isMissing && value !== place.right) value = ["array", "object"].includes(kind(value)) ? value : JSON.stringify(value);
  else if (!isText && !isMissing && value !== place.right && kind(value) !== kind(current)) return fill("invalid", `Type a JSON ${kind(current)}.`);
  if (value === wrongOf(place)) return fill("invalid", "That is the current value. Reject the fix to keep it.");
  const problem = accept(some, value === place.right && !some.some((each) => typedOf(each) !== undefined) ? undefined : value);
  if (problem) return fill("invalid", problem);
  closeEditor();
}

function closeEditor() {
  keepDraft(undefined);
  byId("editor").close();
}
