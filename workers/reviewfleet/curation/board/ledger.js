// The decisions, as curation/ledger.py has them. A change withdraws some entries and adds others.
const LOG = `changes:${batch.batch_id}`;
// Each window of a served board can have its own name, unless there is a login.
let me = servedTo ? (!data.users && recall("name", "", "sessionStorage")) || servedTo : recall("name", "");
let ledger, verdicts, unsent = [], sending = null, atRisk = false;
let log = servedTo ? [] : recall(LOG, []);

let saved = data; // The decisions as the server last gave them, and their mark.

// What one name decides in a tab that is behind goes by this name, so that neither decision replaces the other.
const OTHER_TAB = " (another tab)";
const isMine = ({ who }) => who === me || who === me + OTHER_TAB;
const entriesAt = (key) => ledger.get(key) ?? [];
const differ = (a, b) => a.decision !== b.decision || a.value !== b.value || !a.is_json !== !b.is_json;
const areDivided = (entries) => entries.some((each) => differ(each, entries[0]));
const identityOf = (entry) => JSON.stringify([keyOf(entry), entry.who, entry.decision, entry.value, Date.parse(entry.when)]);
const everyEntry = () => [...ledger.values()].flat();

function enact({ withdraw, add, plans = [] }) {
  verdicts = new Map();
  plans.forEach(enactPlan);
  for (const entry of withdraw.map(withKey)) ledger.set(keyOf(entry), entriesAt(keyOf(entry)).filter((each) => identityOf(each) !== identityOf(entry)));
  for (const entry of add.map(withKey)) {
    const there = entriesAt(keyOf(entry));
    if (there.some((each) => each.who === entry.who && Date.parse(each.when) > Date.parse(entry.when))) continue;
    ledger.set(keyOf(entry), [...there.filter((each) => each.who !== entry.who), entry]);
  }
}

function rebuild(state, changes) {
  [ledger, plans] = [new Map(), new Map()];
  [{ withdraw: [], add: state.entries, plans: state.plans }, ...changes].forEach(enact);
}

// `changes` were made knowing `known`, and `fresh` is what is stored by now.
function keepApart(changes, known, fresh) {
  const seen = new Set([...known, ...changes.flatMap((each) => each.withdraw)].map(identityOf)), news = new Map();
  for (const entry of fresh.filter((each) => each.who === me && !seen.has(identityOf(each)))) {
    const edit = keyOf(everywhere(entry));
    (news.get(edit) ?? news.set(edit, []).get(edit)).push(entry);
  }
  const clashing = changes.flatMap((each) => each.add).filter((entry) => entry.who === me
    && news.get(keyOf(everywhere(entry)))?.some((each) => differ(each, entry) && (!each.path || !entry.path || keyOf(each) === keyOf(entry))));
  for (const entry of clashing) entry.who += OTHER_TAB;
  return clashing.length > 0;
}

const warnOfOtherTab = () => warn("That was decided differently in another tab, so it stays open with both decisions. ", button("Show it", () => { warn(); clearFilters("disputed"); }));

function commit(change) {
  if (servedTo) {
    enact(change);
    unsent.push(change);
    return flush();
  }
  const known = everyEntry();
  if (!atRisk) rebuild(data, (log = recall(LOG, log))); // News of another tab may still be on its way.
  if (keepApart([change], known, everyEntry())) warnOfOtherTab();
  enact(change);
  log.push(change);
  atRisk = !remember(LOG, log);
  if (atRisk) warn("This browser can't keep your decisions. Save them to a file before you close or reload the page.");
}

// The offline page learns who decides only when it must. What was decided until then is theirs.
function takeName(name) {
  if (me && name !== me) done = []; // Nobody undoes another's decisions.
  if (servedTo) return remember("name", me = name, "sessionStorage");
  if (!atRisk) log = recall(LOG, log);
  for (const entry of [...log, ...done].flatMap(({ withdraw, add, plans = [] }) => [...withdraw, ...add, ...plans])) if (!me && isMine(entry)) entry.who = name + entry.who;
  remember("name", me = name);
  remember(LOG, log);
  rebuild(data, log);
}

// Decisions that may be about this record, or about another of its name. They keep the edit open.
function unconfirmedOn(subject) {
  if (entriesAt(keyOf(subject)).length) return [];
  const general = entriesAt(keyOf(everywhere(subject)));
  return entriesAt(keyOf({ ...subject, key: "" })).filter((entry) => !general.length || general.some((each) => differ(each, entry)));
}

// A decision about one place is an exception to that person's own about everywhere, and to nobody else's.
function viewsOn(subject) {
  if (unconfirmedOn(subject).length) return [];
  const here = entriesAt(keyOf(subject));
  return [...here, ...entriesAt(keyOf(everywhere(subject))).filter((each) => !here.some(({ who }) => who === each.who))];
}

function standingOf(place) {
  const { finding, subjects } = place;
  if (isRetyped(place)) {
    const others = finding.places.flatMap((each) => each.subjects).flatMap(viewsOn).filter((each) => each.path || each.decision === "reject");
    return [...new Map([...others, ...entriesAt(finding.wholeKey)].map((each) => [each.who, each])).values()];
  }
  const views = subjects.map(viewsOn), divided = views.find(areDivided);
  if (divided) return divided;
  if (views.every(([first]) => first?.path)) return views[0];
  const general = subjects.length > 1 ? [] : views[0];
  const isCertain = place.isExact && finding.confidence === "sure";
  return isCertain || general.some((each) => each.decision === "reject") ? general : [];
}

function verdictOf(place) {
  if (!verdicts.has(place)) {
    const standing = standingOf(place);
    verdicts.set(place, !standing.length ? "open" : areDivided(standing) ? "disputed" : `${standing[0].decision}ed`);
  }
  return verdicts.get(place);
}

const isOpen = (place) => ["open", "disputed"].includes(verdictOf(place));
const isRetyped = (place) => entriesAt(place.finding.wholeKey).length > 0;

const acceptedWords = (place) => (verdictOf(place) === "accepted" ? wordsOf(standingOf(place)[0], place.finding) : undefined);
// The whole field's new value, if more than this place's words were replaced.
const replacementOf = (place) => (typedOf(place) === undefined ? acceptedWords(place) : undefined);

// What the curator has typed in place of the suggestion.
function typedOf(place) {
  const value = acceptedWords(place);
  if (value === undefined || !isRetyped(place)) return value;
  if (!value || standingOf(place)[0].is_json) return undefined;
  const { current } = place.finding, after = current.slice(place.end);
  return value.startsWith(current.slice(0, place.start)) && value.endsWith(after) ? value.slice(place.start, value.length - after.length) : undefined;
}

rebuild(data, log);
