// The filters. Each changes the page's address, and the page follows that.

// Back undoes a filter, but not a highlight.
function choose(changes) {
  const chosen = choices();
  for (const [key, values] of Object.entries(changes)) {
    chosen.delete(key);
    for (const value of [values].flat().filter(Boolean)) chosen.append(key, value);
  }
  history["highlight" in changes ? "replaceState" : "pushState"](null, "", `#${chosen}`);
  refresh();
}

const toggleHighlight = (name) => choose({ highlight: choices().get("highlight") === name ? "" : name });

// `options` are names, or pairs of a value and its text.
function menu(label, key, options, current, also = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const onchange = ({ target }) => choose({ [key]: target.value, ...also });
  const items = pairs.map(([value, text]) => html("option", { value, selected: `${value}` === `${current}` }, text));
  return html("label", {}, html("span", {}, label), html("select", { name: key, onchange }, items));
}

// Tick boxes for any number of items, under one for each group. With none ticked, all count.
function picker(label, key, items) {
  const boxes = items.map(({ value }) => html("input", { type: "checkbox", name: key, value }));
  const apply = () => choose({ [key]: boxes.filter((box) => box.checked).map((box) => box.value) });
  const groups = [...Map.groupBy(range(items.length), (place) => items[place].group)].map(([name, places]) => {
    const own = places.map((place) => boxes[place]);
    const onchange = ({ target }) => own.forEach((box) => (box.checked = target.checked));
    const whole = name && html("input", { type: "checkbox", name: "group", value: name, onchange });
    const rows = places.map((place) => html("label", {}, boxes[place], items[place].text));
    return { own, whole, rows: [whole && html("label", { class: "group" }, whole, capitalised(name)), ...rows] };
  });
  const list = html(
    "div",
    { class: "items", onchange: apply },
    groups.flatMap((group) => group.rows),
  );
  const oninput = ({ target }) => {
    for (const row of list.children) row.hidden = !row.textContent.toLowerCase().includes(target.value.toLowerCase());
  };
  const summary = html("summary", { "aria-label": label });
  const tools = html(
    "div",
    { class: "tools" },
    html("input", { type: "search", placeholder: "Find", "aria-label": `Find ${label.toLowerCase()}`, oninput }),
    html("button", { type: "button", onclick: () => choose({ [key]: [] }) }, "All"),
  );
  const details = html("details", { id: `${key}s` }, summary, html("div", { class: "popup" }, tools, list));
  return {
    element: html("div", { class: "picker" }, html("span", {}, label), details),
    show(values, words) {
      summary.textContent = words;
      for (const box of boxes) box.checked = values.includes(box.value);
      for (const { own, whole } of groups.filter((group) => group.whole))
        whole.checked = own.every((box) => box.checked);
    },
  };
}

const alphabetical = (names) => names.toSorted(new Intl.Collator("en", { numeric: true }).compare);

// Returns the function that makes them show a view of this suite.
function buildFilters({ suite, dimensions }) {
  const families = [...new Map(suite.problems.map((problem) => [problem.family, problem])).values()];
  const functions = picker(
    "Functions",
    "function",
    families.map(({ family, title, group }) => ({ value: family, text: title, group })),
  );
  const names = alphabetical(suite.algorithms);
  const algorithms = picker(
    "Algorithms",
    "algorithm",
    names.map((name) => ({ value: name, text: name })),
  );
  const sizes = dimensions.map((dimension) => [dimension, inDimension(dimension)]);
  const form = document.getElementById("filters");
  form.replaceChildren();
  filled(form, {}, [
    DATA.suites.length > 1 &&
      menu(
        "Suite",
        "suite",
        DATA.suites.map(({ name }) => name),
        "",
        { function: [] },
      ),
    menu("Dimension", "dimension", sizes.length > 1 ? [...sizes, ["all", "all"]] : sizes),
    functions.element,
    algorithms.element,
    suite.measures.length &&
      menu(
        "Measure",
        "measure",
        suite.measures.map(({ title }) => title),
      ),
    menu("Highlight", "highlight", [["", "none"], ...names]),
  ]);
  return (view) => {
    const values = {
      suite: suite.name,
      dimension: view.dimension,
      measure: view.measure?.title,
      highlight: view.highlight,
    };
    for (const select of form.querySelectorAll("select")) {
      select.value = values[select.name] ?? "";
      if (select.name === "highlight")
        for (const item of select) item.hidden = item.value && !view.algorithms.includes(item.value);
    }
    functions.show(view.families, view.families.length ? view.functionsInWords : `all ${families.length}`);
    algorithms.show(
      view.picked,
      view.picked.length ? `${view.picked.length} of ${names.length}` : `all ${names.length}`,
    );
  };
}

function closePickers({ type, key, target }) {
  for (const open of document.querySelectorAll(".picker [open]")) {
    if (type === "keydown" ? key === "Escape" : !open.contains(target)) open.open = false;
  }
}
