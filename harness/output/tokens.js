// Pointing at a token, or stepping to it with the arrow keys, shows its facts and marks the same
// stretch of the text in every other `.tokens` that has the same `data-text`.

const tokenFacts = document.body.appendChild(document.createElement("div"));
tokenFacts.id = "token-facts";
tokenFacts.setAttribute("role", "status");
let currentToken = null;

function* stretchesIn(strip) {
  let start = 0;
  for (const element of strip.children) {
    const end = start + Number(element.dataset.length ?? 0);
    if (element.matches("span, del")) yield { element, start, end };
    start = end;
  }
}

function stripsLike(strip) {
  return [...document.querySelectorAll(".tokens")].filter(
    (other) => other.dataset.text === strip.dataset.text && other.offsetParent,
  );
}

function counterparts(token, strip) {
  const own = [...stretchesIn(token.parentElement)].find(({ element }) => element === token);
  const overlapping = [...stretchesIn(strip)].filter(({ start, end }) => start < own.end && own.start < end);
  return overlapping.map(({ element }) => element);
}

// Scrolls a token's own strip, where that has a scroll bar, and never the page.
function reveal(token) {
  if (!token?.checkVisibility?.({ contentVisibilityAuto: true })) return;
  const [box, view] = [token, token.parentElement].map((element) => element.getBoundingClientRect());
  if (box.top < view.top || box.bottom > view.bottom) token.parentElement.scrollTop += box.top - view.top - view.height / 2;
}

function markToken(token) {
  for (const marked of document.querySelectorAll(".tokens > .marked")) marked.classList.remove("marked");
  currentToken = token;
  tokenFacts.textContent = "";
  if (!token) return;
  const others = stripsLike(token.parentElement).map((strip) => counterparts(token, strip));
  for (const element of [token, ...others.flat()]) element.classList.add("marked");
  for (const [first] of others) if (first !== token) reveal(first);
  // The title serves a page without scripts. Here it would be a second tooltip.
  token.dataset.facts ??= token.title;
  token.removeAttribute("title");
  tokenFacts.textContent = token.dataset.facts;
  const box = token.getBoundingClientRect();
  tokenFacts.style.left = "0";
  const room = document.documentElement.clientWidth - tokenFacts.offsetWidth - 8;
  tokenFacts.style.left = `${scrollX + Math.max(Math.min(box.left, room), 8)}px`;
  const fitsBelow = box.bottom + tokenFacts.offsetHeight + 8 <= document.documentElement.clientHeight;
  tokenFacts.style.top = `${scrollY + (fitsBelow ? box.bottom + 4 : box.top - tokenFacts.offsetHeight - 4)}px`;
}

function stepFrom(strip, key) {
  const tokens = [...stretchesIn(strip)].map(({ element }) => element);
  const at = tokens.indexOf(currentToken);
  if (key === "ArrowUp" || key === "ArrowDown") {
    const strips = stripsLike(strip);
    const next = strips[strips.indexOf(strip) + (key === "ArrowUp" ? -1 : 1)];
    const [same] = next && at >= 0 ? counterparts(currentToken, next) : [];
    next?.focus();
    return same;
  }
  const right = getComputedStyle(strip).direction === "rtl" ? -1 : 1;
  return tokens[{ ArrowLeft: at - right, ArrowRight: at + right, Home: 0, End: tokens.length - 1 }[key]];
}

document.addEventListener("pointermove", ({ target }) => {
  const token = target.closest(".tokens > span, .tokens > del");
  if (token !== currentToken && (token || !document.activeElement.matches(".tokens:focus-visible"))) markToken(token);
});
document.addEventListener("click", ({ target }) => markToken(target.closest(".tokens > span, .tokens > del")));
document.addEventListener("focusin", ({ target }) => {
  const first = target.matches(".tokens:focus-visible") ? target.querySelector("span, del") : null;
  first?.scrollIntoView({ block: "nearest" });
  markToken(first);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") markToken(null);
  if (!event.target.matches(".tokens") || !/^(Arrow|Home|End)/.test(event.key) || event.altKey) return;
  event.preventDefault();
  const token = stepFrom(event.target, event.key);
  token?.scrollIntoView({ block: "nearest" });
  if (token) markToken(token);
});
