"use strict";
const chooser = document.getElementById("highlight");
const tip = document.getElementById("tip");

// Each plot that holds the algorithm dims the others.
function highlight(algorithm, within) {
  for (const element of within.querySelectorAll(".on, .focused")) element.classList.remove("on", "focused");
  if (!algorithm) return;
  for (const element of within.querySelectorAll(`[data-a="${algorithm}"]`)) {
    element.classList.add("on");
    element.closest("figure")?.classList.add("focused");
  }
}

function showView(button) {
  const figures = button.closest("article").querySelectorAll("figure");
  [...button.parentNode.children].forEach((other, index) => {
    other.setAttribute("aria-pressed", other === button);
    figures[index].hidden = other !== button;
  });
}

function sortBy(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = header.closest("table").tBodies[0];
  const cell = (row) => row.cells[header.cellIndex];
  const value = (row) => Number(cell(row).dataset.v?.replace("inf", "Infinity"));
  const byText = (a, b) => sign * cell(a).textContent.localeCompare(cell(b).textContent, "en", { numeric: true });
  const byNumber = (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
  body.append(...[...body.rows].sort(header.classList.contains("n") ? byNumber : byText));
}

document.addEventListener("click", ({ target }) => {
  const owner = target.closest("[data-a]");
  if (target.matches(".tabs button")) showView(target);
  else if (target.closest("th")) sortBy(target.closest("th"));
  else if (owner && chooser) {
    chooser.value = chooser.value === owner.dataset.a ? "" : owner.dataset.a;
    highlight(chooser.value, document);
  }
});

if (chooser) {
  chooser.addEventListener("change", () => highlight(chooser.value, document));
  for (const figure of document.querySelectorAll("figure")) {
    figure.addEventListener("mouseover", ({ target, clientX, clientY }) => {
      const algorithm = target.closest("[data-a]")?.dataset.a;
      highlight(algorithm ?? chooser.value, figure.parentNode);
      tip.hidden = !algorithm;
      if (!algorithm) return;
      tip.textContent = chooser.options[Number(algorithm) + 1].text;
      Object.assign(tip.style, { left: `${clientX + 14}px`, top: `${clientY - 26}px` });
    });
    figure.addEventListener("mouseleave", () => {
      highlight(chooser.value, figure.parentNode);
      tip.hidden = true;
    });
  }
}
