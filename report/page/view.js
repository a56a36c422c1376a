// What the reader chose, which lives in the page's address, and the view of the data that follows from it.

const { colours: COLOURS, markers: MARKERS, grey: GREY } = DATA.conventions;
const MOST_NAMED = 30; // algorithms in a table's columns or in colour, if the reader picks them
const MOST_PROBLEMS = 48; // as panels, or as blocks of a table

const choices = () => new URLSearchParams(location.hash.slice(1));

function lookOfSlot(slot) {
  const turn = Math.floor(slot / COLOURS.length);
  const marker = MARKERS[(slot + turn) % MARKERS.length];
  return { color: COLOURS[slot % COLOURS.length], marker, linestyle: ["-", ":", "-."][turn % 3] };
}

// An algorithm with a colour keeps it. Picked ones without take what is free, the unused colours first.
function looksOf(suite, picked) {
  const slots = new Map(suite.slots);
  const taken = new Set(picked.map((name) => slots.get(name)));
  const order = [...range(COLOURS.length).reverse(), ...range(MOST_NAMED).slice(COLOURS.length)];
  const free = order.filter((slot) => !taken.has(slot));
  for (const name of picked.length <= MOST_NAMED ? picked : []) if (!slots.has(name)) slots.set(name, free.shift());
  return new Map([...slots].map(([name, slot]) => [name, lookOfSlot(slot)]));
}

class View {
  // Whatever the address names and the data lacks is ignored.
  constructor(chosen) {
    const suite = DATA.suites.find(({ name }) => name === chosen.get("suite")) ?? DATA.suites[0];
    const among = (key, names) => names.filter((name) => chosen.getAll(key).includes(name));
    this.suite = suite;
    this.measure = suite.measures.find(({ title }) => title === chosen.get("measure")) ?? suite.measures[0];
    this.picked = among("algorithm", suite.algorithms);
    this.algorithms = this.picked.length ? this.picked : suite.algorithms;
    this.families = among("function", distinct(suite.problems.map((problem) => problem.family)));
    this.dimensions = distinct(suite.problems.map((problem) => problem.dimension)).sort((a, b) => a - b);
    this.dimension = [...this.dimensions, "all"].find((own) => `${own}` === chosen.get("dimension")) ?? suite.dimension;
    this.inAllDimensions = suite.problems.filter(
      ({ family }) => !this.families.length || this.families.includes(family),
    );
    this.problems = this.inAllDimensions.filter(({ dimension }) => ["all", dimension].includes(this.dimension));
    this.looks = looksOf(suite, this.picked);
    this.follow(chosen);
  }

  // The choices that change no ranking.
  follow(chosen) {
    [this.highlight, this.against] = ["highlight", "against"].map((key) =>
      this.algorithms.find((name) => name === chosen.get(key)),
    );
    this.ecdf = this.suite.ecdfs.find(({ title }) => title === chosen.get("targets")) ?? this.suite.ecdfs[0];
  }

  get where() {
    return this.dimension === "all" ? "all dimensions" : inDimension(this.dimension);
  }

  get functionsInWords() {
    const titles = distinct(this.inAllDimensions.map((problem) => problem.title));
    const { group } = this.inAllDimensions[0];
    const isGroup = this.suite.problems.every((own) => (own.group === group) === this.inAllDimensions.includes(own));
    if (titles.length === 1) return titles[0];
    if (!this.families.length) return "all functions";
    return isGroup ? `the ${group} functions` : listing(this.families);
  }

  label(problem) {
    return this.dimension === "all" ? `${problem.title}, ${inDimension(problem.dimension)}` : problem.title;
  }

  // Nothing, for one of the grey crowd.
  look(name) {
    return this.looks.get(name) ?? (name === this.highlight ? { color: "#000000", marker: "o" } : undefined);
  }

  get ranking() {
    return (this.ranked ??= rank(this));
  }

  // Those of these algorithms that a table has room for, and a remark if that is not all.
  featured(names) {
    if (names.length <= (this.picked.length ? MOST_NAMED : COLOURS.length)) return { shown: names };
    const order = distinct([...this.ranking.rows.map((row) => row.algorithm), ...names]);
    const ranked = order.filter((name) => names.includes(name));
    const shown = ranked.filter((name, place) => place < 10 || name === this.highlight || name === this.against);
    return {
      shown,
      note:
        `These are ${shown.length} of ${names.length} algorithms, the best ranked first. ` +
        `The filter picks up to ${MOST_NAMED} others.`,
    };
  }

  // Algorithms and problems that all meet in a table, since figures over different problems do not compare.
  block(table, problems) {
    const asked = problems.filter((problem) => this.algorithms.some((name) => this.suite.cells.at(problem, name)));
    const present = this.algorithms.filter((name) => asked.some((problem) => table.at(problem, name)));
    let [algorithms, shared] = [present, asked.filter((problem) => present.every((name) => table.at(problem, name)))];
    const keepsAll = this.picked.length || (present.length <= COLOURS.length && 2 * shared.length >= asked.length);
    if (!shared.length || !keepsAll) [algorithms, shared] = largestBlock(table, asked, present);
    const absent = this.algorithms.filter((name) => !algorithms.includes(name));
    const skipped = asked.filter((problem) => !shared.includes(problem)).map((problem) => this.label(problem));
    const notes = [
      absent.length && `Left out, having no figure on some or all of these problems: ${listing(absent)}.`,
      skipped.length && `Left out, because not every algorithm has a figure there: ${listing(skipped)}.`,
    ];
    return { algorithms, problems: algorithms.length ? shared : [], notes };
  }
}

// Like `complete_block` in analyses/data/losses.py, but one algorithm alone is worth little.
// A mask has a bit for each problem.
function largestBlock(table, problems, algorithms) {
  const bits = problems.map((_, place) => 1n << BigInt(place));
  const maskOf = (name) => bits.reduce((mask, bit, place) => (table.at(problems[place], name) ? mask | bit : mask), 0n);
  const within = (mask) => problems.filter((_, place) => mask & bits[place]);
  const rows = algorithms
    .map(maskOf)
    .map((mask, place) => ({ name: algorithms[place], mask, width: within(mask).length }));
  let common = -1n;
  const candidates = rows.toSorted((a, b) => b.width - a.width).flatMap(({ mask }) => [mask, (common &= mask)]);
  const blocks = distinct(candidates).map((mask) => [
    rows.filter((row) => (row.mask & mask) === mask).map((row) => row.name),
    within(mask),
  ]);
  const size = ([names, shared]) => (names.length - 0.99) * shared.length;
  return blocks.sort((a, b) => size(b) - size(a) || b[1].length - a[1].length)[0] ?? [[], []];
}

function firstProblems(problems) {
  const note = `These are the first ${MOST_PROBLEMS} of ${problems.length}; the filters reach the rest.`;
  return [problems.slice(0, MOST_PROBLEMS), problems.length > MOST_PROBLEMS && note];
}

const absent = (view, needs) => ({ absent: `It needs ${needs}. In ${view.suite.name}, ${view.suite.recorded}.` });
const NOTHING_CHOSEN = { absent: "The chosen algorithms have no such figures on the chosen functions and dimension." };
