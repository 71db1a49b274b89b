// Showing a change so that nothing in it is hidden.
const CONTEXT = 70, LONG = 400;
const SIGNS = { " ": "␣", "\n": "↵", "\r": "␍", "\t": "⇥" };
const code = (char) => `U+${char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
const shorten = (text, most = 60) => (text.length > most ? `${cut(text, 0, most)}…` : text);

// A slice that leaves no half of a surrogate pair at its ends.
const cut = (text, from, to) => text.slice(Math.max(0, from), to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");

function sharedEnds(a, b) {
  const shortest = Math.min(a.length, b.length);
  let head = 0, tail = 0;
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a[a.length - tail - 1] === b[b.length - tail - 1]) tail++;
  return [head, tail];
}

// Invisible characters are named. So is one that the other side lacks, if it could pass for a Latin one.
function spelt(text, other) {
  const isLatin = /[a-z]/i.test(text + other) || !/\p{L}/u.test(text);
  return text.split(/([^\x20-\x7e]|^ +| +$| {2,})/u).filter(Boolean).map((piece) => {
    if (/^[ \n\r\t]+$/.test(piece)) return make("span", { class: "sign" }, [...piece].map((char) => SIGNS[char]).join(""));
    if (/^[\x20-\x7e]+$/.test(piece)) return piece;
    if (/[\p{C}\p{Z}\p{DI}]/u.test(piece)) return make("span", { class: "sign code" }, code(piece));
    const isAlike = !other.includes(piece) && (isLatin || /\p{M}/u.test(piece) || text.normalize("NFKC") === other.normalize("NFKC"));
    return isAlike ? make("span", {}, piece, make("span", { class: "sign code" }, code(piece))) : piece;
  });
}

function changed(wrong, right, most = 2000) {
  if (right === null) return [make("mark", {}, ...spelt(cut(wrong, 0, LONG) || "(empty)", wrong), wrong.length > LONG && "…")];
  const side = (name, text, other) => text && make(name, {}, ...spelt(cut(text, 0, most), other), text.length > most && "…");
  return [side("del", wrong, right), wrong && right && soft(" → "), side("ins", right, wrong)].filter(Boolean);
}

function changeAt(place) {
  const { span, isBlank } = place.finding;
  if (place.right === null && typedOf(place) === undefined) return { start: span?.[0] ?? place.start, end: span?.[1] ?? place.end, text: null };
  // A short value is clearer whole than cut where its letters happen to differ.
  return place.isWhole && (isBlank || place.end < CONTEXT) ? wholeSpan(place, typedOf(place) ?? place.right) : acceptedSpan(place);
}

function inContext(place, { start, end, text } = changeAt(place)) {
  const { current, isBlank, isText } = place.finding;
  if (isBlank && !isText) return changed("", text, Infinity);
  return [(start > CONTEXT ? "…" : "") + cut(current, start - CONTEXT, start), ...changed(current.slice(start, end), text, Infinity),
    cut(current, end, end + CONTEXT) + (end + CONTEXT < current.length ? "…" : "")];
}

// A value with one span marked. What is far from the span is folded.
function marked(text, start = 0, end = 0) {
  const fold = (hidden) => {
    const opener = button(`${count(hidden.length, "more character")}`, () => opener.replaceWith(hidden), { class: "fold" });
    return hidden.length > 40 ? opener : hidden;
  };
  const whole = (at) => (/[\udc00-\udfff]/.test(text[at] ?? "") ? at - 1 : at);
  const from = whole(Math.max(0, start - LONG / 2)), to = whole(end + LONG / 2);
  return [fold(text.slice(0, from)), text.slice(from, start), end > start && make("mark", {}, text.slice(start, end)), text.slice(end, to), fold(text.slice(to))];
}

// Where a text has the words that a finding quotes.
function quotedIn(text, finding, evidence) {
  if (finding.span && text === finding.current) return finding.span;
  const quoted = [...finding.issue.matchAll(/'([^']+)'/g)].map((match) => match[1]);
  const words = [...quoted, evidence?.text.replace(/^.*? says: /s, "")].find((each) => each && text.includes(each));
  return words ? [text.indexOf(words), text.indexOf(words) + words.length] : [0, 0];
}
