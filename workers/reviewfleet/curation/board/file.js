// The decisions file, which `reviewfleet apply` reads.
const FORMAT = "reviewfleet-decisions", VERSION = 1;

// Values are JSON text already, and go in untouched so that numbers stay exact.
function entryText(finding) {
  const { job, path, current, suggested, issue, category, severity, rule } = finding;
  const members = (object) => JSON.stringify(object).slice(1, -1);
  return `{${[
    members({ job_id: job.job_id, record: job.record, source: job.source, path }),
    `"current":${current},"suggested":${suggested}`,
    members({ decision: verdictOf(finding) }),
    editOf(finding) && `"value":${editOf(finding)}`,
    members({ detected_issue: issue, issue_category: category, issue_severity: severity, rule: rule || undefined }),
  ].filter(Boolean).join(",")}}`;
}

function saveFile() {
  const entries = findings.filter((finding) => decisions.has(finding.key)).map(entryText);
  const head = JSON.stringify({ format: FORMAT, version: VERSION, batch_id: batch.batch_id }).slice(0, -1);
  const text = `${head},"decisions":[\n${entries.join(",\n")}\n]}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  make("a", { href, download: "decisions.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  atRisk = false;
  say(`Saved ${count(entries.length, "decision")}. Next, run `, make("code", {}, "reviewfleet apply decisions.json"));
}

function exactNumbers(_, value, context) {
  return typeof value === "number" && context?.source && JSON.rawJSON ? JSON.rawJSON(context.source) : value;
}

// Returns what to tell the curator.
function loadFile(text, at) {
  const content = parsedOrText(text);
  if (content?.format !== FORMAT || !Array.isArray(content.decisions)) return "That is not a decisions file.";
  if (content.version !== VERSION) return `That file has format version ${content.version}, which this board can't read.`;
  if (content.batch_id !== batch.batch_id) return `Those decisions are for batch ${content.batch_id}; this is ${batch.batch_id}.`;
  const known = new Map(findings.map((finding) => [finding.key, finding]));
  const exact = JSON.parse(text, exactNumbers).decisions;
  const entries = content.decisions.flatMap((entry, index) => {
    if (!["accept", "reject"].includes(entry?.decision)) return [];
    const key = keyOf(entry.job_id, entry.path, entry.current, entry.suggested, entry.rule);
    const value = entry.decision === "accept" ? JSON.stringify(exact[index].value, null, 2) : undefined;
    if (!known.has(key) || (entry.decision === "accept" && lacksValue(known.get(key), value))) return [];
    return [[key, { decision: entry.decision, value }]];
  });
  change(entries, at);
  const skipped = content.decisions.length - entries.length;
  return `Loaded ${count(entries.length, "decision")}.${skipped ? ` Skipped ${number(skipped)} with no finding on this board, or no value to accept.` : ""}`;
}
