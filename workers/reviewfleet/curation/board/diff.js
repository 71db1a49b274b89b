// A word-level diff, as a list of {same} and {gone, added} pieces.
const TOKEN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+|\s+|[^]/gu;
const MOST_EDITS = 300; // Beyond this it is a rewrite, which reads better as one piece.

function diffWords(before, after) {
  const [a, b] = tokensOf(before, after);
  const pieces = [];
  for (const piece of shortestEdit(a, b) ?? [{ gone: before, added: after }]) {
    // A lone space between two changes would chop one phrase into confetti.
    const bridged = !piece.same && pieces.length > 1 && pieces.at(-1).same === " " ? pieces.pop().same : "";
    const last = pieces.at(-1);
    if (piece.same || !last || last.same) pieces.push(piece);
    else {
      last.gone += bridged + piece.gone;
      last.added += bridged + piece.added;
    }
  }
  return pieces;
}

// What both texts start and end with stays one token each, since splitting it would be most of the work.
function tokensOf(before, after) {
  const shortest = Math.min(before.length, after.length);
  let head = 0, tail = 0;
  while (head < shortest && before.charCodeAt(head) === after.charCodeAt(head)) head++;
  while (head > 0 && before[head - 1] !== " ") head--;
  while (head + tail < shortest && before.charCodeAt(before.length - tail - 1) === after.charCodeAt(after.length - tail - 1)) tail++;
  while (tail > 0 && before[before.length - tail] !== " ") tail--;
  return [before, after].map((text) => {
    const end = text.length - tail;
    return [text.slice(0, head), ...(text.slice(head, end).match(TOKEN) ?? []), text.slice(end)].filter(Boolean);
  });
}

// Myers' search: time grows with the number of edits, so a typo in a long text is cheap.
function shortestEdit(a, b) {
  const slide = (from, x, y, change) => {
    const start = x;
    while (x < a.length && a[x] === b[y]) x++, y++;
    return { from, change, start, x, y };
  };
  let front = [slide(null, 0, 0, null)];
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    const end = front.find((step) => step.x >= a.length && step.y >= b.length);
    if (end) return retrace(end, a);
    front = [...front, null].map((right, index) => {
      const left = front[index - 1];
      return left && (!right || left.x >= right.x)
        ? slide(left, left.x + 1, left.y, { gone: a[left.x] ?? "", added: "" })
        : slide(right, right.x, right.y + 1, { gone: "", added: b[right.y] ?? "" });
    });
  }
  return null;
}

function retrace(end, tokens) {
  const pieces = [];
  for (let step = end; step; step = step.from) {
    if (step.x > step.start) pieces.push({ same: tokens.slice(step.start, step.x).join("") });
    if (step.change) pieces.push(step.change);
  }
  return pieces.reverse();
}
