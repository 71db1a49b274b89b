// Why a finding was made. Links, gaps, drafts and standards each have their own kind of evidence.
const panel = (title, ...parts) => make("section", { class: "evidence" }, make("h2", {}, title), ...parts);

// A finding of several edits says a sentence about each.
function aboutPlace(place, sentences) {
  const own = sentences.filter((each) => each.includes(`'${place.subject.wrong}'`));
  return place.finding.places.length > 1 && own.length ? distinct(own) : sentences;
}

const sentencesOf = (place) => paged(aboutPlace(place, place.finding.evidence.map((each) => each.text)), (text) => make("p", {}, text), 5);

// The whole address, although a fix may change only its start.
function addressAt(text, at) {
  return [...text.matchAll(/https?:\/\/[^\s"<>]+/gi)].find((each) => each.index <= at && at < each.index + each[0].length)?.[0].replace(/[).,;\]]+$/, "");
}

function linkEvidence(place) {
  const { current, span } = place.finding, start = span?.[0] ?? place.start;
  const line = (label, href) => href && make("p", {}, soft(label), make("a", { href, target: "_blank", rel: "noreferrer noopener" }, href));
  const mended = !place.isWhole && current.slice(0, place.start) + place.right + current.slice(place.end);
  return panel("What the link answered", line("In the record: ", addressAt(current, start)), mended && line("After the fix: ", addressAt(mended, start)), ...sentencesOf(place));
}

function gapEvidence(place) {
  const use = (text) => () => { byId("filler").value = text; byId("filler").focus(); };
  const usual = place.finding.examples.filter(([, text]) => /[^[\]"]/.test(text)).map(([, text]) => button(shorten(text, 100), use(text), { class: "example", title: "Put this in the box below" }));
  return panel("What is missing", ...sentencesOf(place), usual.length && make("p", { class: "line" }, soft(place.finding.examples[0][1].includes("{") ? "Other records have this form:" : "Other records have:"), ...usual));
}

function draftEvidence(place) {
  const { evidence } = place.finding;
  return panel("A guess to confirm, and its sources", make("p", { class: "diff", dir: "auto" }, place.right),
    ...evidence.map(({ text }) => make("blockquote", { dir: "auto" }, text)), !evidence.length && make("p", { class: "caution" }, "It quotes no source."));
}

function profileEvidence(place) {
  const { rule, issue, path, current, isBlank } = place.finding;
  return panel(rule === "profile_advice" ? "What the standard recommends" : "What the standard demands", make("p", {}, issue), ...sentencesOf(place),
    make("p", {}, soft(`The record has, at ${path}: `), isBlank ? "nothing" : shorten(current, LONG)));
}

function drawEvidence(place) {
  const { kind, evidence, issue } = place.finding, said = aboutPlace(place, issue.split(/(?<=\.) (?=')/)).join(" ");
  const own = { link: linkEvidence, gap: gapEvidence, draft: draftEvidence, profile: profileEvidence }[kind];
  const isTitle = !isOneEdit(place.fix) && said === place.fix.title && said.length <= 180;
  return [kind !== "profile" && !isTitle && make("p", {}, said), own ? own(place) : evidence.length && panel("Evidence", ...sentencesOf(place))];
}
