// From what a curator types to the value of a decision. A value keeps its type unless they choose another.
const TYPES = { usual: "Like other records", text: "Text", number: "Number", boolean: "True or false", list: "List", object: "Object (JSON)" };
const EMPTY = { text: "", list: "[]", object: "{}" };
const withNewlines = (text) => text.replace(/\r\n?/g, "\n");

function typeOfJson(text) {
  const value = parsed(text);
  if (value === null || value === undefined || (typeof value === "number" && !Number.isFinite(value))) return null;
  return Array.isArray(value) ? "list" : typeof value === "string" ? "text" : typeof value;
}

// That of the value which the editor opens with.
function typeFor(place) {
  const { finding } = place, entry = typedOf(place) !== undefined && standingOf(place)[0];
  if (!place.isWhole) return "text";
  if (entry?.is_json && typeOfJson(entry.value)) return typeOfJson(entry.value);
  if (!entry && place.right !== null && finding.newType !== "null") return finding.newType;
  if (!finding.isBlank) return finding.type;
  const [usual] = finding.examples[0] ?? [];
  return ["number", "boolean"].includes(usual) ? usual : "usual";
}

// A text box turns every line end into \n. Each line gets back the one that it had.
function withLineEnds(typed, original, field) {
  const ends = original.match(/\r\n?|\n/g) ?? [], usual = field.match(/\r\n?|\n/)?.[0] ?? "\n";
  const [head, tail] = sharedEnds(withNewlines(original), typed);
  let seen = 0, left = typed.split("\n").length - 1;
  return typed.replace(/\n/g, (_, at) => {
    seen++, left--;
    return at < head ? ends[seen - 1] : at >= typed.length - tail ? ends[ends.length - 1 - left] : usual;
  });
}

// Whether plain words have no one place in the values that other records have. curation/filling.py has the rest.
function needsJson({ path, examples }) {
  const [type, text] = examples[0] ?? [], value = ["list", "object"].includes(type) ? parsed(text) : null, item = type === "list" ? value[0] : value;
  const keys = item && typeof item === "object" ? Object.keys(item).filter((key) => !key.startsWith("@")) : [];
  return path !== "tags" && keys.length > 1 && !keys.some((key) => ["#text", "value"].includes(key));
}

function jsonOf(text, type, finding) {
  if (type === "text") return JSON.stringify(text);
  if (typeOfJson(text) === type) return text.trim();
  const holdsText = finding.type !== "list" || parsed(finding.current)?.every((each) => typeof each === "string");
  if (type !== "list" || !holdsText || /^\s*[[{]/.test(text)) return undefined;
  return JSON.stringify(text.split(/[;\n]/.test(text) ? /[;\n]/ : ",").map((each) => each.trim()).filter(Boolean));
}

// Gives the `value` and `is_json` of an entry, or a `problem`. With `isAll`, the value is for more than the place's own words.
function typedFor(place, text, type) {
  const { finding } = place;
  if (!place.isWhole && type === "text") return { value: text };
  if (!text.trim()) return { problem: finding.isBlank ? "Type a value." : "Type a value, or press “Empty the field”." };
  if (type === "usual" && finding.isBlank) {
    if (["list", "object"].includes(typeOfJson(text))) return { value: text };
    if (needsJson(finding)) return { problem: `Other records have more than text here. Type JSON such as ${shorten(finding.examples[0][1], 300)}` };
    return { value: finding.isText ? text : JSON.stringify(text) };
  }
  const wanted = type === "usual" ? finding.type : type, value = jsonOf(text, wanted, finding);
  if (wanted === "text" && finding.isText && !finding.isBlank) return { value: text };
  if (value !== undefined) return { value, is_json: wanted !== finding.type || finding.isBlank || undefined, isAll: !place.isWhole };
  const how = { number: "a number, such as 12.5", boolean: "true or false", list: 'a JSON list, such as ["a", "b"]', object: 'a JSON object, such as {"name": "a"}' };
  return { problem: `Type ${how[wanted]}, or choose another type.` };
}

const emptied = (place) => ({ value: EMPTY[place.finding.type] ?? "null", isAll: !place.isWhole });
const isCurrent = (place, { value, is_json }) => !is_json && value === wrongOf(place);

// An entry's value as people read it.
function wordsOf({ value, is_json }, finding) {
  return value !== undefined && (is_json || !finding.isText) && typeOfJson(value) === "text" ? parsed(value) : value;
}
