// A click on a heading sorts its table, on exact values. Cells without a number go last.
function numberIn(cell) {
  return parseFloat(cell.dataset.value?.replace("inf", "Infinity") ?? cell.textContent.replaceAll(",", ""));
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
  const byText = (a, b) => sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  const byNumber = (a, b) => isNaN(numberIn(a)) - isNaN(numberIn(b)) || sign * (numberIn(a) - numberIn(b));
  const onlyWords = heading.matches(".words") && !cells.some((cell) => cell.dataset.value);
  body.append(...cells.sort(onlyWords ? byText : byNumber).map((cell) => cell.parentNode));
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}
for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortBy(heading);

// The pair tests can be narrowed to those of one model.
for (const select of document.querySelectorAll(".pairs select")) {
  select.onchange = () => {
    for (const row of select.closest(".pairs").querySelectorAll("tbody tr")) {
      const pair = [row.cells[0].textContent, row.cells[1].textContent];
      row.hidden = select.value !== "" && !pair.includes(select.value);
    }
  };
}

// Paper cannot be clicked, so closed tables open for printing.
let closed = [];
onbeforeprint = () => {
  closed = [...document.querySelectorAll("details:not([open], #picker)")];
  for (const details of closed) details.open = true;
};
onafterprint = () => {
  for (const details of closed) details.open = false;
};
