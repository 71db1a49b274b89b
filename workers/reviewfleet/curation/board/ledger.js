// The decisions, as curation/ledger.py has them. A change withdraws some entries and adds others.
const LOG = `changes:${batch.batch_id}`;
let me = servedTo ?? recall("name", "");
let ledger, unsent = [], sending = null, atRisk = false;
let log = servedTo ? [] : recall(LOG, []);

const entriesAt = (key) => ledger.get(key) ?? [];

function enact({ withdraw, add }) {
  for (const entry of withdraw) ledger.set(keyOf(entry), entriesAt(keyOf(entry)).filter((each) => each.who !== entry.who));
  for (const entry of add) {
    const there = entriesAt(keyOf(entry));
    if (there.some((each) => each.who === entry.who && Date.parse(each.when) > Date.parse(entry.when))) continue;
    ledger.set(keyOf(entry), [...there.filter((each) => each.who !== entry.who), entry]);
  }
}

function rebuild(entries, changes) {
  ledger = new Map();
  [{ withdraw: [], add: entries }, ...changes].forEach(enact);
}

async function ask(action, body) {
  const response = await fetch(action, { method: "POST", body: JSON.stringify(body) })
    .catch(() => { throw new Error("`reviewfleet board` does not answer"); });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function send() {
  try {
    while (unsent.length) {
      const { entries } = await ask("decide", unsent[0]);
      unsent.shift();
      rebuild(entries, unsent); // With what colleagues have decided meanwhile.
    }
    warn();
  } catch (error) {
    say("That decision is not saved yet.");
    warn(`Not saved: ${error.message.replace(/\.$/, "")}. Download the decisions before you leave this page. `, button("Try again", flush), " ", button("Download the decisions", saveFile));
  }
  sending = null;
  draw();
}

const flush = () => unsent.length && (sending ??= send());

function commit(change) {
  enact(change);
  if (servedTo) {
    unsent.push(change);
    return flush();
  }
  log.push(change);
  atRisk = !remember(LOG, log);
  if (atRisk) warn("This browser can't keep your decisions. Save them to a file before you close or reload the page.");
}

// The offline page learns who decides only when the file is saved.
function takeName(name) {
  for (const { withdraw, add } of [...log, ...done]) for (const entry of [...withdraw, ...add]) entry.who ||= name;
  remember("name", me = name);
  remember(LOG, log);
  rebuild(data.entries, log);
}

function standingOf(place) {
  if (isRetyped(place)) return entriesAt(place.finding.wholeKey);
  if (entriesAt(place.key).length && place.subjects.slice(1).every((each) => entriesAt(keyOf(each)).length)) return entriesAt(place.key);
  const general = place.subjects.length > 1 ? [] : entriesAt(place.anyKey);
  const isCertain = place.isExact && place.finding.confidence === "sure";
  return isCertain || general.some((each) => each.decision === "reject") ? general : [];
}

function verdictOf(place) {
  const [first, ...others] = standingOf(place);
  if (!first) return "open";
  return others.some((each) => each.decision !== first.decision || each.value !== first.value) ? "disputed" : `${first.decision}ed`;
}

const isOpen = (place) => ["open", "disputed"].includes(verdictOf(place));
const isRetyped = (place) => entriesAt(place.finding.wholeKey).length > 0;

// What the curator has typed in place of the suggestion.
function typedOf(place) {
  const value = verdictOf(place) === "accepted" ? standingOf(place)[0].value : undefined;
  if (value === undefined || !isRetyped(place)) return value;
  const { current } = place.finding, after = current.slice(place.end);
  return value.startsWith(current.slice(0, place.start)) && value.endsWith(after) ? value.slice(place.start, value.length - after.length) : undefined;
}

rebuild(data.entries, log);
