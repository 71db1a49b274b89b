// Applying the accepted fixes from the served board: first the diff, then the files.
let previewed = null;

async function preview() {
  await flush();
  if (unsent.length) return say("Nothing can be applied until your decisions are saved.");
  byId("write").disabled = true;
  fill("write", "Write");
  fill("preview", "Working out the changes…");
  if (!byId("applying").open) byId("applying").showModal();
  const asked = (previewed = { in_place: byId("in-place").checked });
  try {
    const { mark, files, left, already } = await ask("apply", asked);
    if (asked !== previewed) return;
    asked.seen = mark;
    const drawChange = ([before, wrong, right, after]) => make("div", { class: "diff" }, before, ...changed(wrong, right, Infinity), after);
    const drawField = ({ record, path, changes }) => make("div", {}, soft(`${record} · ${path}`), ...paged(changes, drawChange, 50));
    fill("preview", ...left.map((each) => make("p", { class: "warning" }, `Not applied: ${each}`)),
      already && soft(`Already in the files: ${number(already)}.`), !files.length && make("p", {}, "There is nothing to write."),
      ...files.flatMap(({ name, fixes }) => [make("b", {}, `${name}: ${count(fixes.length, "field")}`), ...paged(fixes, drawField, 200)]));
    fill("write", `Write ${count(files.length, "file")}`);
    byId("write").disabled = !files.length;
  } catch (error) {
    fill("preview", make("p", { class: "warning" }, error.message));
  }
}

async function write() {
  byId("write").disabled = true;
  try {
    const { files } = await ask("apply", previewed);
    byId("applying").close();
    say(`Wrote ${files.length === 1 ? files[0].name : count(files.length, "file")}: ${count(files.reduce((sum, each) => sum + each.fixes.length, 0), "field")} corrected.`);
  } catch (error) {
    fill("preview", make("p", { class: "warning" }, error.message), button("Show the diff again", preview));
  }
}
