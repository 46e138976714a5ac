// What the page's scripts share. They are served as one module, after tokens.js.

const byId = (id) => document.getElementById(id);
const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
