// The batch: records, findings, and fixes. A place is one edit of a finding, and a fix is the places of one cause.
const data = JSON.parse(byId("data").textContent);
const { batch, texts, servedTo } = data;
const SEVERITIES = ["Unrated", "Trivial", "Low", "Moderate", "High", "Critical"];
const keyOf = (each) => JSON.stringify([each.key || (each.record ? `label:${each.record}` : ""), each.path ?? "", each.wrong, each.right ?? null, each.rule ?? ""]);
const everywhere = ({ wrong, right, rule }) => ({ wrong, right, rule });
const isIncomplete = (job) => job.state !== "reviewed" && job.state !== "clean";
const distinct = (items) => [...new Set(items)];

function fieldsOf(node, path = "", fields = new Map()) {
  if (typeof node !== "object") return fields.set(path, typeof node === "number" ? texts[node] : node);
  for (const [key, inner] of Object.entries(node ?? {})) {
    const isPlain = !Array.isArray(node) && /^[^.\[\]"'\x00-\x1f]+$/.test(key);
    fieldsOf(inner, isPlain ? (path ? `${path}.${key}` : key) : `${path}[${Array.isArray(node) ? key : JSON.stringify(key)}]`, fields);
  }
  return fields;
}

// The least nested title or name, in words rather than a code.
function titleOf(fields, label) {
  const paths = [...fields.keys()].filter((path) => /(title|name)"?\]?$/i.test(path) && !/\[[1-9]|contact|publisher|author|licen[cs]e|file/i.test(path) && fields.get(path));
  const rank = (path) => 2 * path.split(/[.[]/).length + (/title/i.test(path) ? 0 : 1) + (fields.get(path).includes(" ") ? 0 : 4);
  const title = fields.get(paths.sort((a, b) => rank(a) - rank(b))[0]) ?? "";
  return title === label ? "" : title.slice(0, 200);
}

const fixes = [], places = [];

function readFinding(job, [words, examples, severity, cited, edits, span]) {
  const [path, current, short, retyped, issue, category, rule, state, confidence, fix, cause, ruleName, kind, type, newType] = words.map((n) => texts[n]);
  const evidence = cited.map((each) => each.map((n) => texts[n])).map(([text, path, ...records]) => ({ text, path, records }));
  const field = path.replace(/("(?:[^"\\]|\\.)*")|\[\d+\]/g, (_, quoted) => quoted ?? "[]");
  const whole = { ...job.identity, path, wrong: short, rule: retyped };
  const isText = type === "text", isBlank = isText ? !current.trim() : ["null", "[]", "{}"].includes(current);
  const finding = { cause, ruleName, kind, type, newType, isBlank, isGap: examples !== null, examples: data.examples[examples] ?? [], job, span, path, current, isText, issue, rule, state, confidence, fix, evidence, whole, wholeKey: keyOf(whole), severity, field, category: category ?? "Uncategorised" };
  finding.places = edits.map(([group, isSlip, pairs, proposed, start, end]) => {
    // Only a reworded passage has several subjects.
    const subjects = pairs.map(([wrong, right]) => ({ ...job.identity, path, wrong: texts[wrong], right: texts[right], rule: texts[right] === null ? rule ?? "" : "" }));
    const [subject] = subjects;
    const place = { finding, job, subject, subjects, key: keyOf(subject), anyKey: keyOf(everywhere(subject)), right: texts[proposed], isWhole: start === undefined, start: start ?? 0, end: end ?? current.length };
    place.isExact = fix === "exact" && place.right !== null;
    place.planKeys = [...subjects, ...(kind === "draft" ? [{ ...whole, right: null, rule }] : [])].map(keyOf);
    const [id, weight] = data.causes[group];
    (place.fix = fixes[group] ??= { id, weight, title: cause || issue, isSlip, isAlike: true, places: [] }).places.push(place);
    const [first] = place.fix.places;
    place.fix.isAlike &&= first.anyKey === place.anyKey && first.right === place.right;
    place.fix.isSlip &&= isSlip && place.fix.isAlike;
    places.push(place);
    if (!job.byPath.has(path)) job.byPath.set(path, []);
    job.byPath.get(path).push(place);
    return place;
  });
  return finding;
}

const jobs = data.jobs.map(([label, name, status, file, publisher, line, [key, traits], more, tree, findings]) => {
  const job = { ...more, label: texts[label], name: texts[name], file: texts[file], publisher: texts[publisher], line, fields: fieldsOf(tree), byPath: new Map() };
  job.identity = { record: job.name, key, traits: traits ?? undefined };
  job.title = titleOf(job.fields, job.label);
  job.findings = findings.map((each) => readFinding(job, each));
  job.places = job.findings.flatMap((each) => each.places);
  if (texts[status] === "done") job.state = job.partial ? "partial" : findings.length ? "reviewed" : "clean";
  else job.state = ["failed", "cancelled"].includes(texts[status]) ? texts[status] : "unfinished";
  return job;
});
const findings = jobs.flatMap((job) => job.findings);
const publishers = distinct(places.map((place) => place.job.publisher)).sort((a, b) => a.localeCompare(b));
const jobsByLabel = new Map(jobs.map((job) => [job.label, job]));
const soleByName = new Map();
for (const job of jobs) soleByName.set(job.name, soleByName.has(job.name) ? null : job);
// A decision of version 2 has only a label. It is about the record that alone has that.
const withKey = (entry) => (entry.key || entry.unconfirmed || !soleByName.get(entry.record) ? entry : Object.assign(entry, soleByName.get(entry.record).identity));
const wrongOf = (place) => place.finding.current.slice(place.start, place.end);
const findingsIn = (some) => distinct(some.map((place) => place.finding)).length;
// Such a cause is best named by its edit.
const isOneEdit = ({ isAlike, places: [first] }) => isAlike && first.right !== null && !first.finding.cause;
const recordsIn = (some) => distinct(some.map((place) => place.job)).length;
const worstOf = (some) => some.reduce((worst, place) => Math.max(worst, place.finding.severity), 0);

// The controls are the only copy of their filters, so that the list can't disagree with them.
const FACETS = ["severity", "category", "field"];
const chosen = { severity: null, category: null, field: null, job: null };
const chosenPublisher = () => byId("publisher").value.slice(1);
let pinned = null; // A place that stays listed although a colleague has just decided it.

function searcher() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const lower = (parts) => parts.join("\n").toLowerCase();
  return (job, place) => words.every((word) => {
    job.text ??= lower([job.label, job.publisher, job.file, job.state, job.error, job.notes, ...job.fields.keys(), ...job.fields.values()]);
    if (!place) return job.text.includes(word);
    const { path, issue, cause, rule, ruleName, category, severity, evidence, current } = place.finding;
    place.finding.text ??= lower([path, issue, cause, rule, ruleName, category, SEVERITIES[severity], ...evidence.flatMap((each) => [each.text, each.records]), job.fields.size ? "" : current]);
    return place.finding.text.includes(word) || place.right?.toLowerCase().includes(word) || (job.has ??= memo(job.text))(word);
  });
}

// A record is searched once for a word, however many places it has.
function memo(text) {
  const found = new Map();
  return (word) => found.get(word) ?? found.set(word, text.includes(word)).get(word);
}

// A chart leaves out its own filter, so that its other bars stay in reach.
function passing(exceptFacet) {
  const matches = searcher(), show = byId("show").value, state = byId("state").value, owner = byId("owner").value;
  const publisher = byId("publisher").value && chosenPublisher(), isByPublisher = byId("publisher").value !== "";
  const isOwned = (place) => (owner === ":" ? !assigneesOf(place).length : assigneesOf(place).includes(owner.slice(1)));
  const facets = Object.keys(chosen).filter((name) => name !== exceptFacet && chosen[name] !== null);
  return places.filter((place) => place === pinned || (facets.every((name) => chosen[name] === place.finding[name])
    && (!state || state === place.finding.state)
    && (!isByPublisher || place.job.publisher === publisher) && (!owner || isOwned(place)) && isPutOff(place) === (show === "put off")
    && (["all", "put off"].includes(show) || (show === "incomplete" ? isIncomplete(place.job) : show === "open" ? isOpen(place) : show === verdictOf(place)))
    && matches(place.job, place)));
}
