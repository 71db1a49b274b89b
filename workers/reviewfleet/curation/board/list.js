// Records and their findings. Only the rows in view exist, so size costs nothing.
const ROW_HEIGHT = 32; // Also in board.css.
const view = { rows: [], at: -1, unfolded: false };
const selected = () => view.rows[view.at];
const selectedFinding = () => (selected()?.isRecord ? undefined : selected());
const isStop = (row) => !row.isRecord || !row.job.findings.length;

function drawList() {
  const list = byId("list");
  const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - 4);
  const inView = view.rows.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 8);
  fill("rows", ...inView.map((row, offset) => listRow(row, first + offset)));
  list.setAttribute("aria-activedescendant", `row-${view.at}`);
}

function listRow(row, index) {
  const element = make("div", {
    id: `row-${index}`, role: "option", "aria-selected": index === view.at,
    "aria-posinset": index + 1, "aria-setsize": view.rows.length,
    class: `row ${row.isRecord ? "record" : decisions.has(row.key) ? "decided" : ""}`,
    click: () => select(isStop(row) ? index : index + 1),
  }, ...(row.isRecord ? recordCells(row.job) : findingCells(row)));
  element.style.top = `${index * ROW_HEIGHT}px`;
  return element;
}

function recordCells(job) {
  return [make("span", { class: "cut" }, job.record || job.job_id), job.state !== "reviewed" && tag(job.state)];
}

function findingCells(finding) {
  const { severity } = finding.facets;
  return [
    make("span", { class: "dot", "data-severity": severity, role: "img", "aria-label": SEVERITIES[severity] }),
    make("span", { class: "cut" }, finding.issue), ...doubtTags(finding),
    finding.group.length > 1 && make("span", { class: "tag", title: "Findings with the same fix" }, `×${number(finding.group.length)}`),
    decisions.has(finding.key) && tag(standingOf(finding)),
  ];
}

function scrollToSelected() {
  const list = byId("list"), top = view.at * ROW_HEIGHT;
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + 2 * ROW_HEIGHT - list.clientHeight), top - ROW_HEIGHT);
}
