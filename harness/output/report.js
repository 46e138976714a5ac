function sortBy(header) {
  const table = header.closest("table");
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");

  const text = (row) => row.cells[header.cellIndex].textContent;
  const number = (row) => parseFloat(text(row).replace(/[,$<>!]/g, ""));
  const byWords = (a, b) =>
    direction * text(a).replaceAll(",", "").localeCompare(text(b).replaceAll(",", ""), "en", { numeric: true });
  // Cells with no figure go last in both directions.
  const byFigures = (a, b) => isNaN(number(a)) - isNaN(number(b)) || direction * (number(a) - number(b)) || 0;
  const order = header.classList.contains("words") ? byWords : byFigures;
  // A tokenizer's languages move with it.
  const families = [];
  for (const row of table.tBodies[0].rows) {
    if (row.classList.contains("under")) families.at(-1).push(row);
    else families.push([row]);
  }
  table.tBodies[0].append(...families.sort((a, b) => order(a[0], b[0])).flat());
}

for (const header of document.querySelectorAll("th")) {
  header.tabIndex = 0;
  header.title = "Sort by this column";
  header.addEventListener("click", () => sortBy(header));
  header.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(header));
}
