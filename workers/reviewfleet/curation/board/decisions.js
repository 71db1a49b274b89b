// Decisions by finding, their undo history, and their copy in the browser's storage.
const STORAGE_KEY = `reviewfleet:${batch.batch_id}`;
const undoStack = [];
let decisions = new Map(); // Key to {decision, value?}, where the value is JSON text.
let atRisk = false; // Changes that neither storage nor a file holds.

// Keys come from content, so a decision finds its finding in a board that was written again.
function keyOf(jobId, path, current, suggested, rule) {
  const hasNoFix = JSON.stringify(current) === JSON.stringify(suggested);
  const text = JSON.stringify([path, current, suggested, ...(hasNoFix ? [rule] : [])]);
  let low = 17, high = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) {
    low = (Math.imul(low, 65599) + text.charCodeAt(index)) | 0;
    high = Math.imul(high ^ text.charCodeAt(index), 0x01000193);
  }
  return `${jobId}:${(low >>> 0).toString(36)}:${(high >>> 0).toString(36)}`;
}

function parsedOrText(json) {
  try {
    return JSON.parse(json);
  } catch {
    return json; // NaN, which YAML can hold and JSON can't.
  }
}

for (const each of findings) each.key = keyOf(each.job.job_id, each.path, parsedOrText(each.current), parsedOrText(each.suggested), each.rule);

const verdictOf = (finding) => decisions.get(finding.key)?.decision ?? "open";
const editOf = (finding) => decisions.get(finding.key)?.value;

const isBlank = (json) => /^(null|\[\s*\]|\{\s*\})$/.test(json) || !shown(json).trim();
const lacksValue = (finding, value) => finding.fix === "unknown" && (!value || isBlank(value) || value === finding.current);

function standingOf(finding) {
  return editOf(finding) ? "edited" : { accept: "accepted", reject: "rejected", open: "undecided" }[verdictOf(finding)];
}

// Deciding a shared fix never overrules a finding that was decided otherwise, or edited.
function peersOf(finding) {
  const standing = standingOf(finding);
  return standing === "edited" ? [finding] : finding.group.filter((each) => standingOf(each) === standing);
}

function change(entries, at) {
  undoStack.push({ at, entries: entries.map(([key]) => [key, decisions.get(key)]) });
  write(entries);
}

function write(entries) {
  for (const [key, entry] of entries) {
    if (entry) decisions.set(key, entry);
    else decisions.delete(key);
  }
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...decisions]));
    atRisk = false;
  } catch {
    atRisk = true;
  }
  byId("storage").hidden = !atRisk;
}

function restore() {
  try {
    decisions = new Map(JSON.parse(localStorage.getItem(STORAGE_KEY)));
  } catch {
    byId("storage").hidden = false;
  }
}
