// Saving and loading decisions as a file.
const HEADER = { format: "reviewfleet-decisions", version: 3 };
const ENTRY_KEYS = ["decision", "wrong", "right", "record", "key", "traits", "unconfirmed", "path", "rule", "value", "is_json", "who", "reason", "when"];
const PLAN_KEYS = { assign: ["assign", "name", "to", "title"], until: ["until", "wrong", "right", "record", "key", "traits", "path", "rule", "reason"] };
const NEWEST = 4; // As in curation/ledger.py.

function saveFile() {
  if (!me) return askName(saveFile);
  const entries = [...ledger].sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([, each]) => each);
  const header = plans.size || entries.some((each) => each.is_json) ? { ...HEADER, version: NEWEST } : HEADER;
  const text = [header, ...entries, ...plans.values()].map((each) => `${JSON.stringify(each)}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: "reviewfleet.decisions" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  atRisk = false;
  say(`Saved ${count(entries.length, "decision")}. Next, run `, make("code", {}, "reviewfleet decide FILE"), " to add them to your project's, and then ", make("code", {}, "reviewfleet apply"));
}

function parsed(text, reviver) {
  try { return JSON.parse(text, reviver); } catch { return undefined; }
}

const exactNumbers = (_, value, context) => (typeof value === "number" && context?.source && JSON.rawJSON ? JSON.rawJSON(context.source) : value);

const isSigned = (each) => typeof each?.who === "string" && /(Z|[+-]\d\d:\d\d)$/.test(each.when) && !Number.isNaN(Date.parse(each.when));

function isPlan(each) {
  if (!isSigned(each)) return false;
  const isWhole = each.assign ? ["publisher", "cause"].includes(each.assign) && "name" in each && "to" in each
    : (each.until === null || /^\d{4}-\d\d-\d\d$/.test(each.until)) && ["wrong", "key", "path"].every((key) => key in each);
  const keys = [...PLAN_KEYS[each.assign ? "assign" : "until"], "who", "when"];
  return isWhole && Object.entries(each).every(([key, value]) => keys.includes(key) && (typeof value === "string" || (value === null && ["until", "right"].includes(key))));
}

function isEntry(each) {
  return isSigned(each) && ["accept", "reject"].includes(each.decision) && typeof each.wrong === "string"
    && Object.entries(each).every(([key, value]) => ENTRY_KEYS.includes(key) && (typeof value === (["unconfirmed", "is_json"].includes(key) ? "boolean" : "string") || (value === null && ["right", "value"].includes(key))));
}

// Returns what to tell the curator.
function loadFile(text, name) {
  const whole = parsed(text);
  if (whole?.format === HEADER.format && whole.version === 1 && Array.isArray(whole.decisions)) return loadFormat1(parsed(text, exactNumbers).decisions, name);
  const entries = [], planned = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (!line.trim() || /^([<=>|])\1{6}/.test(line)) continue;
    const each = parsed(line);
    if (each?.format === HEADER.format) {
      if (![2, HEADER.version, NEWEST].includes(each.version)) return `That file has format version ${each.version}, which this board can't read.`;
    } else if (isEntry(each)) entries.push(withKey({ ...each, value: each.value ?? undefined }));
    else if (isPlan(each)) planned.push(each);
    else return `Nothing was loaded: line ${index + 1} of that file is not a decision.`;
  }
  entries.sort((a, b) => Date.parse(a.when) - Date.parse(b.when));
  perform(entries.filter((entry) => !entriesAt(keyOf(entry)).some((each) => each.who === entry.who && Date.parse(each.when) > Date.parse(entry.when))),
    [], planned.filter((plan) => !(Date.parse(plans.get(planKey(plan))?.when) >= Date.parse(plan.when))));
  return `Loaded ${count(entries.length, "decision")}.`;
}

function suggestedOf({ current, places }) {
  const pieces = places.map((place, index) => current.slice(places[index - 1]?.end ?? 0, place.start) + (place.right ?? current));
  return pieces.join("") + current.slice(places.at(-1).end);
}

// Format 1 decided whole findings, and named nobody. Its file's name stands for them, and colleagues' files often share one.
function loadFormat1(decisions, name) {
  const isSame = (text, value) => (typeof value === "string" ? text === value : JSON.stringify(parsed(text, exactNumbers)) === JSON.stringify(value));
  const entries = decisions.map((old) => {
    const named = jobs.filter((job) => job.label === old?.record);
    const own = named.length > 1 ? named.filter((job) => job.file === old.source?.file && job.line === (old.source.line ?? null)) : named;
    const finding = own.length === 1 && own[0].findings.find((each) => each.path === old.path
      && isSame(each.current, old.current) && isSame(suggestedOf(each), old.suggested) && (each.fix !== "unknown" || !old.rule || old.rule === each.rule));
    if (!finding || !["accept", "reject"].includes(old.decision)) return [];
    if (old.decision === "accept" && "value" in old) {
      const value = finding.isText && typeof old.value === "string" ? old.value : JSON.stringify(old.value);
      return [entryFor(finding.places[0].isWhole ? finding.places[0].subject : finding.whole, "accept", { value }, "")];
    }
    return old.decision === "accept" && finding.fix === "unknown" ? [] : finding.places.map((place) => entryFor(place.subject, old.decision, undefined, ""));
  }).filter((each) => each.length);
  const contradicts = (who) => entries.flat().some((entry) => entriesAt(keyOf(entry)).some((each) => each.who === who && differ(each, entry)));
  let who = name;
  for (let n = 2; contradicts(who); n++) who = `${name} (${n})`;
  perform(entries.flat().map((each) => ({ ...each, who })));
  const skipped = decisions.length - entries.length;
  return `Loaded ${count(entries.length, "decision")}.${skipped ? ` Skipped ${number(skipped)} with no finding on this board, or no value to accept.` : ""}`;
}
