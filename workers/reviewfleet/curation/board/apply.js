// Applying the accepted fixes from the served board: first the diff, then the files.
let previewed = null;

async function preview() {
  await flush();
  if (unsent.length) return say("Nothing can be applied until your decisions are saved.");
  byId("write").disabled = true;
  fill("write", "Write");
  fill("leave", "Cancel");
  fill("applying-title", "These changes will be written");
  fill("preview", "Working out the changes…");
  if (!byId("applying").open) byId("applying").showModal();
  const asked = (previewed = { in_place: byId("in-place").checked });
  try {
    const { mark, files, outdated, foreseen, left, already } = await ask("apply", asked);
    if (asked !== previewed) return;
    asked.seen = mark;
    const drawChange = ([before, wrong, right, after]) => make("div", { class: "diff" }, before, ...changed(wrong, right, Infinity), after);
    const drawField = ({ record, path, changes }) => make("div", {}, soft(`${record} · ${path}`), ...paged(changes, drawChange, 50));
    fill("preview", ...paged(left, (each) => make("p", { class: "warning" }, `Not applied: ${each}`), 3),
      ...paged(foreseen, (each) => make("p", {}, each), 20),
      already && soft(`Already in the files: ${number(already)}.`), !files.length && !outdated && make("p", {}, "There is nothing to write."),
      ...files.flatMap(({ name, fixes }) => [make("b", {}, `${name}: ${count(fixes.length, "field")}`), ...paged(fixes, drawField, 200)]));
    fill("write", outdated && !files.length ? `Remove ${count(outdated, "outdated file")}` : `Write ${count(files.length, "file")}`);
    byId("write").disabled = !files.length && !outdated;
  } catch (error) {
    fill("preview", make("p", { class: "warning" }, error.message));
  }
}

async function write() {
  byId("write").disabled = true;
  try {
    const { reports } = await ask("apply", previewed);
    const [warnings, others] = [true, false].map((kind) => reports.filter((each) => each.is_warning === kind).map((each) => each.text));
    say(others.length > 2 ? `Changed ${count(others.length, "file")}.` : others.join(" "));
    if (!warnings.length) return byId("applying").close();
    fill("applying-title", "Please read this before you go on");
    fill("preview", ...warnings.map((each) => make("p", { class: "warning" }, each)), ...paged(others, (each) => make("p", {}, each), 20), button("Show the diff again", preview));
    fill("leave", "Close");
  } catch (error) {
    fill("preview", make("p", { class: "warning" }, error.message), button("Show the diff again", preview));
  }
}
