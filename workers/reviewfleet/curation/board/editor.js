// The curator's own value. Text is typed as it is, and anything else as JSON.
const typeOf = (value) => (value === null ? "null" : Array.isArray(value) ? "list" : typeof value);
const modelValue = ({ current, suggested }) => (suggested === "null" ? current : suggested);
const hasNoType = (finding) => modelValue(finding) === "null"; // An empty field with no suggestion.

function openEditor() {
  const finding = selectedFinding();
  if (!finding) return;
  const asText = isText(modelValue(finding)) || hasNoType(finding), start = editOf(finding) ?? finding.suggested;
  fill("editing", `Your value for ${finding.path}${hasNoType(finding) ? ", as text or a JSON list" : asText ? "" : ", as JSON"}`);
  fill("invalid");
  byId("value").value = !asText ? start : start !== "null" ? shown(start) : hasNoType(finding) ? "" : shown(finding.current);
  byId("editor").showModal();
}

function editedJson(finding, typed) {
  const model = modelValue(finding);
  if (hasNoType(finding)) return Array.isArray(parsedOrText(typed)) ? typed.trim() : JSON.stringify(typed);
  if (isText(model)) {
    // A text area turns CRLF into LF, which would change every line of the value.
    return JSON.stringify(shown(model).includes("\r\n") ? typed.replaceAll("\n", "\r\n") : typed);
  }
  const types = [finding.suggested, finding.current].map((json) => typeOf(parsedOrText(json)));
  try {
    if ([...types, "null"].includes(typeOf(JSON.parse(typed)))) return typed.trim();
  } catch {
    // Reported below, like a value of the wrong type.
  }
  fill("invalid", `Write a JSON ${typeOf(parsedOrText(model))}, or null.`);
  return null;
}

function keepEdit() {
  const finding = selectedFinding(), value = editedJson(finding, byId("value").value);
  if (value === null) return;
  if (value === finding.current) return fill("invalid", "That is the current value. To keep it, reject the finding.");
  if (lacksValue(finding, value)) return fill("invalid", "No fix is known, so this finding needs a value from you.");
  byId("editor").close();
  decide({ decision: "accept", value: value === finding.suggested ? undefined : value }, true);
}
