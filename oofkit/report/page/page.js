"use strict";

// Cells sort by data-value where they have one, and by their text otherwise. Blanks stay last.
function sortBy(table, header) {
  const first = header.dataset.first || "ascending";
  const other = first === "ascending" ? "descending" : "ascending";
  const order = header.getAttribute("aria-sort") === first ? other : first;
  const collator = new Intl.Collator(undefined, { numeric: true });
  const keyOf = (row) => {
    const cell = row.cells[header.cellIndex];
    const text = cell.dataset.value ?? cell.textContent.trim();
    return text !== "" && "value" in cell.dataset ? Number(text) : text;
  };
  const keyed = [...table.tBodies[0].rows].map((row) => [keyOf(row), row]);
  keyed.sort(([a], [b]) => {
    if (a === "" || b === "") return (a === "") - (b === "");
    const gap = typeof a === "number" ? a - b : collator.compare(a, b);
    return order === "ascending" ? gap : -gap;
  });
  table.tBodies[0].append(...keyed.map(([, row]) => row));
  for (const each of table.tHead.rows[0].cells) each.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.closest("table"), button.closest("th")));
}

document.querySelector("#filter")?.addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const row of document.querySelectorAll("#leaderboard tbody tr")) {
    const words = [...row.querySelectorAll("td:not([data-value])")].map((cell) => cell.textContent);
    row.hidden = !words.join(" ").toLowerCase().includes(wanted);
  }
});
