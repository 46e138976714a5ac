// The page: it follows the two boxes, the server and the switches.

const COMPARE_WITHOUT_SLOW_ROWS_MS = 300;
const PAUSE_IN_TYPING_MS = 200;
const POLL_MS = 250;

const boxes = [...document.querySelectorAll("textarea")];
const rankings = ["The first text", "The second text"].map((title) => new Ranking(title));
const problems = new Map();
const timers = {};
let rows = [];
let server;

const lengthOf = (text) => [...text].length;
const isWanted = (text) => text !== "" && lengthOf(text) <= server.longest;
const shownRows = () => rows.filter((row) => row.isOn);

function showProblem(source, message) {
  problems.set(source, message);
  setText(byId("problem"), [...new Set(problems.values())].filter(Boolean).join(" "));
}

// Resolves to nothing if there is no answer. The page then waits for the server to come back.
async function ask(path, body, signal) {
  try {
    const response = await fetch(path, body && { method: "POST", body: JSON.stringify(body), signal });
    showProblem("server", "");
    return await response.json();
  } catch {
    if (signal?.aborted) return undefined;
    showProblem("server", "The server does not answer. Start harness serve again, and this page will go on.");
    pollSoon();
  }
}

async function explain(text, name, signal) {
  if (!isWanted(text)) return {};
  const answer = await ask("/api/explain", { text, tokenizers: [name], view: true }, signal);
  if (answer?.error) pollSoon(); // The server may have been started again with other tokenizers.
  return answer?.tokenizers?.[0] ?? answer;
}

// Comparing at each answer would crown one row after another, and dimming at once would flicker.
function answered() {
  if (rows.some((row) => row.waiting)) timers.compare ??= setTimeout(compare, COMPARE_WITHOUT_SLOW_ROWS_MS);
  else compare();
}

// Only answers for the text that is in the box are compared. The others are dimmed.
function compare() {
  timers.compare = clearTimeout(timers.compare);
  const shown = shownRows();
  rankings.forEach((ranking, side) => {
    const entries = shown.map(({ label, status, panels }) => {
      const { answer, isCurrent } = panels[side];
      const state = status !== "ready" ? status : !isCurrent ? "waiting" : answer.error && "failed";
      return { label, answer, state };
    });
    ranking.show(boxes[side].value, entries);
    const fewest = shown.length > 1 ? ranking.fewest : undefined;
    for (const row of shown) row.panels[side].compareWith(fewest, server.most_of_it);
  });
  // Someone else's text is no translation of our sample.
  const [first, second] = boxes.map((box, side) => box.value === server.opening[side]);
  for (const row of shown) row.showPremium(first === second);
  clearTimeout(timers.saving);
  timers.saving = setTimeout(showSavings, PAUSE_IN_TYPING_MS);
}

// A saving takes further tokenizations, so it waits for a pause. The rows with the fewest go first.
function showSavings() {
  rankings.forEach(async (ranking, side) => {
    const text = boxes[side].value;
    const tokensOf = (row) => row.panels[side].answer.tokens;
    const counting = shownRows().filter(({ panels }) => panels[side].isCurrent && canWin(panels[side].answer));
    const tokenizers = counting.toSorted((a, b) => tokensOf(a) - tokensOf(b)).map((row) => row.name);
    if (ranking.hasSavingFor(text, tokenizers)) return;
    const answer = tokenizers.length ? await ask("/api/saving", { text, tokenizers }) : {};
    if (answer && text === boxes[side].value) ranking.showSaving(text, tokenizers, answer.saving ?? "");
  });
}

function refresh() {
  clearTimeout(timers.saving);
  for (const box of boxes) {
    const length = lengthOf(box.value);
    box.previousElementSibling.textContent = length ? counted(length, "character") : "";
    showProblem(box.name, length > server.longest ? server.too_long.replaceAll("`", "") : "");
  }
  document.body.classList.toggle("one-text", !boxes[1].value);
  for (const row of rows) row.catchUp(explain, answered);
  answered();
}

function edited() {
  markToken(null);
  refresh();
  remember();
}

function stateOf(key, named) {
  const texts = boxes.filter((box) => lengthOf(box.value) <= server.longest).map((box) => [box.name, box.value]);
  return new URLSearchParams([...texts, ...named.map((name) => [key, name])]);
}

// The rows that are off are remembered, so that a tokenizer which is new comes up on.
function remember() {
  byId("link-status").textContent = "";
  storeState(stateOf("off", rows.filter((row) => !row.isOn).map((row) => row.name)));
}

// A link names the rows that are on, unless all are. An empty name stands for none.
async function makeLink() {
  const chosen = shownRows().map((row) => row.name);
  const named = chosen.length === rows.length ? [] : chosen.length ? chosen : [""];
  const isCopied = await copyLink(stateOf("t", named));
  byId("link-status").textContent = isCopied ? "Copied. The link holds both texts." : "Copy it from the address bar.";
}

function recallRows() {
  const state = storedState();
  const chosen = state.getAll("t");
  const absent = chosen.filter((name) => name && !rows.some((row) => row.name === name));
  showProblem("address", absent.length ? `This server was not started with ${absent.join(", ")}.` : "");
  for (const row of rows) {
    const isChosen = chosen.length === absent.length || chosen.includes(row.name);
    row.isOn = isChosen && !state.getAll("off").includes(row.name);
  }
}

function recallTexts(empty) {
  const state = storedState();
  const hasText = boxes.some((box) => state.has(box.name));
  for (const box of empty) {
    box.value = hasText ? (state.get(box.name) ?? "") : server.opening[boxes.indexOf(box)];
    if (!hasText && box === document.activeElement) box.select(); // Typing replaces the sample.
  }
}

function makeRows() {
  for (const row of rows) row.isOn = false;
  rows = server.tokenizers.map((state) => new Row(state, boxes));
  for (const row of rows) {
    row.chip.addEventListener("click", () => {
      row.isOn = !row.isOn;
      edited();
      compare();
    });
  }
  byId("chips").replaceChildren(...rows.map((row) => row.chip));
  byId("rows").replaceChildren(...rows.map((row) => row.node));
  const notes = new Set(server.tokenizers.flatMap(({ notes }) => notes));
  const items = [...notes].map((note) => Object.assign(document.createElement("li"), { textContent: note }));
  byId("notes").replaceChildren(...items);
  recallRows();
}

// From here on the boxes are only read, so an input method can compose in them undisturbed.
function start() {
  const wasTypedIn = boxes.some((box) => box.value);
  recallTexts(boxes.filter((box) => !box.value));
  if (wasTypedIn) remember();
  for (const box of boxes) box.addEventListener("input", edited);
  byId("link").addEventListener("click", makeLink);
  addEventListener("hashchange", () => (recallTexts(boxes), recallRows(), refresh()));
}

function pollSoon() {
  timers.poll ??= setTimeout(poll, POLL_MS);
}

// Follows the server while its tokenizers load, and after it has been away.
async function poll() {
  timers.poll = undefined;
  const before = server;
  server = (await ask("/api/tokenizers")) ?? before;
  if (server === before) return;
  const namesOf = (state) => JSON.stringify(state?.tokenizers.map(({ name, priced_as }) => [name, priced_as]));
  if (namesOf(server) !== namesOf(before)) makeRows();
  if (!before) start();
  server.tokenizers.forEach((state, at) => rows[at].setState(state));
  refresh();
  compare();
  if (server.tokenizers.some(({ status }) => status === "loading")) pollSoon();
}

poll();
