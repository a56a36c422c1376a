// Tables. A sheet is { header, blocks, keys } as in report/sheets.py, and a cell { text, bold, mark }. Here a cell may
// also have the algorithm that is its `owner`, a `value` to sort by, and a `style`. Unless a sheet `isFixed`, a click
// on a heading sorts its first block.

const cell = (text, more = {}) => ({ text, ...more });
const nameCell = (name) => cell(name, { owner: name });
const NOT_RUN = cell("–");

// The key columns, with each run of the others that fits beside them.
function columnRuns(widths, keys, room) {
  const repeated = range(sum(widths.slice(0, keys)) < 0.55 * room ? keys : 1);
  const runs = (most) => {
    const found = [[...repeated]];
    for (const column of range(widths.length).slice(repeated.length)) {
      const fits = sum([...found.at(-1), column].map((own) => widths[own])) <= most;
      if (fits || column === repeated.length) found.at(-1).push(column);
      else found.push([...repeated, column]);
    }
    return found;
  };
  const evenest = range(11).map((step) => runs(room * (0.5 + step / 20)));
  return evenest.find(({ length }) => length === evenest.at(-1).length);
}

function sortedRows(rows, { column, sign }) {
  const value = ({ value, text }) => value ?? Number(text.split(" ")[0].replace("∞", "Infinity") || NaN);
  const byNumber = (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b));
  const byText = (a, b) => sign * a.text.localeCompare(b.text, "en", { numeric: true });
  return rows.toSorted((a, b) => byNumber(a[column], b[column]) || byText(a[column], b[column]));
}

function tableOf(sheet, columns, sortBy) {
  const side = (column) => (column < sheet.keys || sheet.hasWords ? "words" : "figure");
  const heading = (column) => {
    const order = sheet.order?.column === column && (sheet.order.sign > 0 ? "ascending" : "descending");
    const text = sheet.header[column];
    const content = sheet.isFixed || !text ? text : html("button", { onclick: () => sortBy(column) }, text);
    return html("th", { scope: "col", class: side(column), "aria-sort": order }, content);
  };
  const entry = ({ text, bold, mark, owner, style }, column) =>
    html("td", { class: side(column), "data-owner": owner, style }, bold ? html("b", {}, text) : text, mark);
  const line = (row) =>
    html(
      "tr",
      {},
      columns.map((column) => entry(row[column], column)),
    );
  const blocks = sheet.blocks.map((rows, place) => (sheet.order && !place ? sortedRows(rows, sheet.order) : rows));
  return html(
    "div",
    { class: blocks.flat().length > 40 ? "scroll long" : "scroll" },
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, columns.map(heading))),
      blocks.map((rows) => html("tbody", {}, rows.map(line))),
    ),
  );
}

// A table that is too wide for a phone or for paper becomes several, so that no column is ever cut off.
function showSheet(holder, sheet) {
  const sortBy = (column) => {
    sheet.order = { column, sign: sheet.order?.column === column ? -sheet.order.sign : 1 };
    showSheet(holder, sheet);
    markHighlight();
  };
  const whole = tableOf(sheet, range(sheet.header.length), sortBy);
  holder.replaceChildren(whole);
  if (whole.scrollWidth <= whole.clientWidth) return;
  const widths = [...whole.querySelectorAll("th")].map((heading) => heading.getBoundingClientRect().width);
  const runs = columnRuns(widths, sheet.keys, whole.clientWidth - 1);
  holder.replaceChildren(...runs.map((run) => tableOf(sheet, run, sortBy)));
}

function markHighlight() {
  const name = choices().get("highlight");
  for (const element of document.querySelectorAll("[data-owner]"))
    element.classList.toggle("on", element.dataset.owner === name);
}
