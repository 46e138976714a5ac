// The ranking of one text: the winners, a bar for each tokenizer, and what a rewrite would save.
// Its height depends only on how many rows are on, so that nothing below it moves during typing.

const canWin = (answer) => answer.tokens > 0 && !answer.lossy && !answer.estimate;
const hasPrice = (answer) => answer.dollars != null;

// Names the entries that have the least of a measure, with the figure that the first one has.
function winners(entries, measure, figure) {
  const least = Math.min(...entries.map(({ answer }) => measure(answer)));
  const [first, ...tied] = entries.filter(({ answer }) => measure(answer) === least);
  if (!first) return { names: "", figure: "" };
  const others = tied.length > 1 ? `${tied.length} more` : tied[0]?.label;
  return { names: others ? `${first.label} and ${others}` : first.label, figure: figure(first.answer) };
}

// As `why_line` does for `explain`: the largest causes, until they account for most of the excess.
function reasonBeside(fewest, answer, share) {
  if (!fewest?.causes.length || !answer.causes?.length || answer.tokens <= fewest.tokens) return answer.why ?? "";
  const causes = answer.causes.map((cause, at) => ({ ...cause, excess: cause.tokens - fewest.causes[at].tokens }));
  causes.sort((a, b) => b.excess - a.excess || b.tokens - a.tokens);
  const sentences = [];
  let unexplained = share * (answer.tokens - fewest.tokens);
  for (const { sentence, excess } of causes) {
    sentences.push(sentence);
    unexplained -= excess;
    if (unexplained <= 0) break;
  }
  return sentences.join(" ");
}

class Ranking {
  constructor(title) {
    this.node = byId("rankings").appendChild(copyOf("ranking"));
    this.node.setAttribute("aria-label", title);
    this.list = this.node.querySelector("ol");
    this.saving = this.node.querySelector(".saving");
  }

  // Each entry has a `label`, its latest `answer`, and a `state` to show if that is not current.
  show(text, entries) {
    const isWaiting = entries.some(({ state }) => state === "waiting");
    this.node.classList.toggle("stale", isWaiting);
    this.saving.classList.toggle("stale", text !== this.savingText);
    const place = ({ answer, state }) => (state ? 2 : canWin(answer) ? 0 : 1);
    const sorted = entries.toSorted((a, b) => place(a) - place(b) || a.answer.tokens - b.answer.tokens);
    this.showWinners(sorted.filter((entry) => place(entry) === 0));
    while (this.list.children.length < sorted.length) this.list.append(copyOf("line"));
    while (this.list.children.length > sorted.length) this.list.lastChild.remove();
    const most = Math.max(1, ...sorted.map(({ answer }) => answer.tokens ?? 0));
    sorted.forEach((entry, at) => this.showLine(this.list.children[at], entry, most));
  }

  showWinners(ranked) {
    const priced = ranked.filter(({ answer }) => hasPrice(answer));
    const inTokens = (answer) => answer.tokens.toLocaleString("en");
    const inDollars = (answer) => answer.amount;
    const found = [
      winners(ranked, (answer) => answer.tokens, inTokens),
      winners(priced, (answer) => answer.dollars, inDollars),
      priced.length > 1
        ? winners(priced, (answer) => -answer.dollars, inDollars)
        : winners(ranked, (answer) => -answer.tokens, (answer) => `${inTokens(answer)} tokens`),
    ];
    this.node.querySelectorAll("dd").forEach(({ children: [names, figure] }, at) => {
      setText(names, found[at].names || "–");
      setText(figure, found[at].figure);
    });
    this.fewest = ranked[0]?.answer;
  }

  showLine(line, { label, answer, state }, most) {
    const [name, bar, count, price] = line.children;
    const remark = state || (answer.lossy && "loses text") || (answer.estimate && "estimate");
    setText(name, label);
    setText(count, answer.tokens?.toLocaleString("en") ?? "");
    setText(price, remark || (answer.tokens && answer.amount) || "");
    bar.style.width = `${(100 * (answer.tokens ?? 0)) / most}%`;
    line.className = remark ? "unranked" : answer.tokens === this.fewest?.tokens ? "fewest" : "";
  }

  hasSavingFor(text, tokenizers) {
    return text === this.savingText && String(tokenizers) === this.savingTokenizers;
  }

  showSaving(text, tokenizers, sentences) {
    this.savingText = text;
    this.savingTokenizers = String(tokenizers);
    setText(this.saving, sentences);
    this.saving.tabIndex = sentences ? 0 : -1;
    this.saving.classList.remove("stale");
  }
}
