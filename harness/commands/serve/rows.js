// A row for each tokenizer, with a panel for each text.

const PATIENCE_MS = 1000;

// One tokenizer's tokens for one text.
class Panel {
  constructor(label, box) {
    Object.assign(this, { box, node: copyOf("panel"), text: null, answer: {}, elements: [] });
    this.strip = this.node.querySelector(".tokens");
    this.strip.dataset.text = box.name;
    this.strip.ariaLabel = `Tokens of ${box.name === "text" ? "the" : "the second"} text under ${label}`;
  }

  get isCurrent() {
    return this.text === this.box.value;
  }

  show(text, answer) {
    Object.assign(this, { text, answer });
    this.node.querySelector("b").textContent = answer.tokens == null ? "" : counted(answer.tokens, "token");
    setText(this.node.querySelector(".price"), (answer.tokens && answer.price) || "");
    setText(this.node.querySelector(".caveat"), answer.caveat ?? "");
    this.strip.hidden = !answer.elements?.length;
    this.replaceElements(answer.elements ?? []);
  }

  // `fewest` is the winner's answer for the same text, if there is one to compare with.
  compareWith(fewest, share) {
    const { answer } = this;
    this.node.classList.toggle("stale", !this.isCurrent);
    if (!this.isCurrent) return;
    const multiple = this.node.querySelector(".multiple");
    const isRanked = Boolean(fewest) && canWin(answer);
    const isFewest = isRanked && answer.tokens === fewest.tokens;
    let said = "";
    if (answer.lossy) said = "loses text";
    else if (answer.estimate) said = "an estimate";
    else if (isRanked) said = isFewest ? "the fewest" : `${(answer.tokens / fewest.tokens).toFixed(2)}× the fewest`;
    setText(multiple, said);
    multiple.classList.toggle("cheapest", isFewest);
    multiple.classList.toggle("lossy", Boolean(answer.lossy));
    setText(this.node.querySelector(".why"), answer.error ?? reasonBeside(fewest, answer, share));
  }

  // Only the elements between the common start and the common end change. The server escaped them.
  replaceElements(next) {
    const old = this.elements;
    const most = Math.min(old.length, next.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === next[head]) head++;
    while (head + tail < most && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
    const range = new Range();
    range.setStart(this.strip, head);
    range.setEnd(this.strip, old.length - tail);
    range.deleteContents();
    range.insertNode(range.createContextualFragment(next.slice(head, next.length - tail).join("")));
    this.elements = next;
    if (head) requestAnimationFrame(() => reveal(this.strip.children[Math.min(head, next.length - 1)]));
  }
}

class Row {
  constructor({ name, label, priced_as }, boxes) {
    Object.assign(this, { name, label, node: copyOf("row"), chip: document.createElement("button") });
    this.node.querySelector("h2").textContent = label;
    this.node.querySelector(".priced-as").textContent = priced_as ? `priced as ${priced_as}` : "";
    this.panels = boxes.map((box) => new Panel(label, box));
    this.premium = this.node.querySelector(".premium");
    this.node.append(...this.panels.map((panel) => panel.node));
  }

  get isOn() {
    return !this.node.hidden;
  }

  set isOn(isOn) {
    this.node.hidden = !isOn;
    this.chip.ariaPressed = String(isOn);
    if (!isOn) this.request?.controller.abort();
  }

  // The first panel whose answer is still to come.
  get waiting() {
    return this.isOn && this.status === "ready" ? this.panels.find((panel) => !panel.isCurrent) : undefined;
  }

  setState({ status, error }) {
    this.status = this.node.dataset.status = this.chip.dataset.status = status;
    this.chip.textContent = this.label + { loading: " (loading)", failed: " (failed)", ready: "" }[status];
    this.node.querySelector(".status").textContent = status === "loading" ? "Loading…" : (error ?? "");
  }

  showPremium(isWanted) {
    const [first, second] = this.panels.map((panel) => panel.answer);
    let premium = isWanted && first.tokens && second.tokens ? `premium ${(second.tokens / first.tokens).toFixed(2)}×` : "";
    if (premium && (first.lossy || second.lossy)) premium = "no premium, as text is lost";
    setText(this.premium, premium);
    this.premium.classList.toggle("stale", Boolean(this.waiting));
  }

  // A row has one request under way at most, always for the latest text. So its answers come in
  // order, and a slow row skips keystrokes without holding up another. `explain` resolves to
  // nothing if the request was abandoned or the server is gone.
  async catchUp(explain, answered) {
    if (this.request) this.abandonIfOverdue();
    while (this.waiting && !this.request) {
      const panel = this.waiting;
      const text = panel.box.value;
      const controller = new AbortController();
      this.request = { panel, text, controller, sent: performance.now() };
      const answer = await explain(text, this.name, controller.signal);
      this.request = null;
      if (answer) panel.show(text, answer);
      else if (!controller.signal.aborted) return;
      answered();
    }
  }

  abandonIfOverdue() {
    const { panel, text, controller, sent } = this.request;
    if (text !== panel.box.value && performance.now() - sent > PATIENCE_MS) controller.abort();
  }
}
