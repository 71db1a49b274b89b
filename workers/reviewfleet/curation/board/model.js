// The batch's findings, the fixes they share, and the rows that pass the filters.
const { batch, jobs } = JSON.parse(byId("data").textContent);
const SEVERITIES = ["Unrated", "Trivial", "Low", "Moderate", "High", "Critical"];
const isText = (json) => json.startsWith('"');
const shown = (json) => (isText(json) ? JSON.parse(json) : json);
const isIncomplete = (job) => job.state !== "reviewed" && job.state !== "clean";

function stateOf(job) {
  if (job.status === "failed" || job.status === "cancelled") return job.status;
  if (job.status !== "done") return "unfinished";
  return job.partial ? "partial" : job.findings.length ? "reviewed" : "clean";
}

function diffValues(current, next) {
  if (isText(current) === isText(next)) return diffWords(shown(current), shown(next));
  return [{ gone: current, added: next }]; // With its quotes, so that a change of type shows.
}

// A misspelt word is the same fix anywhere. A number, an insertion or a whole value is only so in the same setting.
function fixOf({ current, suggested, facets }) {
  const pieces = isText(current) && isText(suggested) ? diffValues(current, suggested) : [];
  if (pieces.length < 2) return JSON.stringify([facets.field, current, suggested]);
  const changes = pieces.flatMap(({ same, gone, added }, index) => {
    if (same) return [];
    if (/\p{L}/u.test(gone) && /\p{L}/u.test(added)) return JSON.stringify([gone, added]);
    const around = [pieces[index - 1]?.same.slice(-20), pieces[index + 1]?.same.slice(0, 20)];
    return JSON.stringify([gone, added, facets.field, around]);
  });
  return [...new Set(changes)].sort().join();
}

const fixes = new Map();
const findings = jobs.flatMap((job) => job.findings);
for (const job of jobs) {
  job.state = stateOf(job);
  job.row = { job, isRecord: true };
  for (const finding of job.findings) {
    finding.job = job;
    finding.facets = {
      severity: finding.severity ?? 0,
      category: finding.category ?? "Uncategorised",
      field: finding.path.replace(/("(?:[^"\\]|\\.)*")|\[\d+\]/g, (_, quoted) => quoted ?? "[]"),
    };
    // Findings with no fix have no words to compare, so what they say must agree.
    const cause = finding.fix === "unknown" ? [finding.rule, finding.issue] : fixOf(finding);
    const fix = JSON.stringify([finding.fix, finding.confidence, cause]);
    if (!fixes.has(fix)) fixes.set(fix, []);
    (finding.group = fixes.get(fix)).push(finding);
  }
  job.worst = job.findings.reduce((worst, each) => Math.max(worst, each.facets.severity), -1);
}
const ranked = [...jobs].sort((a, b) => b.worst - a.worst);

const NO_FILTERS = { severity: null, category: null, field: null, group: null, search: "", show: "all" };
const FACETS = ["severity", "category", "field"];
const filters = { ...NO_FILTERS };

let query = { search: "", words: [] };

function matchesSearch(text) {
  const { search } = filters;
  if (query.search !== search) query = { search, words: search.toLowerCase().split(/\s+/) };
  return query.words.every((word) => text.includes(word));
}

// A chart leaves out its own filter, so that its other bars stay in reach.
function passes(finding, exceptFacet) {
  const { show, group, search } = filters;
  if (FACETS.some((name) => name !== exceptFacet && filters[name] !== null && filters[name] !== finding.facets[name])) return false;
  if (group && group !== finding.group) return false;
  if (show === "incomplete" ? !isIncomplete(finding.job) : show !== "all" && show !== verdictOf(finding)) return false;
  if (!search) return true;
  const { job, path, issue, rule, current, suggested } = finding;
  finding.text ??= [job.record, path, issue, rule, shown(current), shown(suggested)].join("\n").toLowerCase();
  return matchesSearch(finding.text);
}

function passesWithoutFindings(job) {
  if (filters.group || FACETS.some((name) => filters[name] !== null)) return false;
  const wanted = filters.show === "clean" ? job.state === "clean" : ["all", "incomplete"].includes(filters.show) && isIncomplete(job);
  return wanted && matchesSearch(`${job.record}\n${job.error ?? ""}`.toLowerCase());
}

function visibleRows() {
  return ranked.flatMap((job) => {
    const passing = job.findings.filter((finding) => passes(finding));
    return passing.length || (!job.findings.length && passesWithoutFindings(job)) ? [job.row, ...passing] : [];
  });
}
