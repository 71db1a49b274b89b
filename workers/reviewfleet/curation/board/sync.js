// Keeping the served page and the server in step.
const BETWEEN_NEWS = 1000;
let present = [], isCutOff = false;

async function ask(action, body) {
  // A browser refuses to fetch from an address that holds a password.
  const response = await fetch(location.origin + location.pathname + action, { method: "POST", body: JSON.stringify(body) })
    .catch(() => { throw new Error("`reviewfleet board` does not answer"); });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { isFinal: response.status === 422 });
  return response.json();
}

async function send() {
  try {
    let hasClashed = false;
    while (unsent.length) {
      const answer = await ask("decide", { ...unsent[0], seen: saved.mark });
      const known = answer.saved ? [...saved.entries, ...unsent.shift().add] : saved.entries;
      hasClashed = keepApart(unsent, known, answer.entries) || hasClashed;
      rebuild((saved = answer), unsent); // With what colleagues have decided meanwhile.
      pinned = selected;
    }
    if (hasClashed) warnOfOtherTab();
    else warn();
  } catch (error) {
    const why = `Not saved: ${error.message.replace(/\.$/, "")}.`;
    if (error.isFinal) {
      const refused = unsent.shift();
      done = done.filter((each) => each.add !== refused.add);
      rebuild(saved, unsent);
      say("That decision was refused.");
      warn(why);
    } else {
      say("That decision is not saved yet.");
      warn(`${why} Download the decisions before you leave this page. `, button("Try again", flush), " ", button("Download the decisions", saveFile));
    }
  }
  sending = null;
  draw();
}

const flush = () => unsent.length && (sending ??= send());

function takeNews(news) {
  const known = new Set([...saved.entries, ...saved.plans].map((each) => JSON.stringify(each)));
  const fresh = [...news.entries, ...news.plans].filter((each) => !known.has(JSON.stringify(each)));
  rebuild((saved = news), []);
  pinned = selected; // What the curator is looking at stays, so that the next key decides nothing unseen.
  draw();
  if (fresh.length) fill("news", newsOf(fresh));
}

function newsOf(lines) {
  const what = (each) => (each.assign ? `assigned “${each.title ?? each.name}” to ${each.to || "nobody"}`
    : each.decision ? `${each.decision}ed a fix${each.path ? "" : " everywhere"}` : each.until ? `put a finding off until ${each.until}` : "brought a finding back");
  const times = new Map();
  for (const told of lines.map((each) => `${each.who} ${what(each)}`)) times.set(told, (times.get(told) ?? 0) + 1);
  const told = [...times].map(([text, n]) => (n > 1 ? `${text} (${count(n, "place")})` : text));
  return `${told.slice(0, 2).join("; ")}${told.length > 2 ? "; and more" : ""}.`;
}

async function listen() {
  const before = saved;
  try {
    const news = await ask("news", { who: me, seen: before.mark });
    if (isCutOff) fill("news");
    [present, isCutOff] = [news.present, false];
    // The answer to a change brings its own news, which may be newer than this.
    if (news.mark && saved === before && !unsent.length) takeNews(news);
    flush();
  } catch (error) {
    [present, isCutOff] = [[], true];
    fill("news", make("span", { class: "caution" }, `No news from colleagues: ${error.message}`));
  }
  drawTeam();
  setTimeout(listen, BETWEEN_NEWS);
}
