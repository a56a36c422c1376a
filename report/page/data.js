// The tidy tables that `packing.py` put in the page.

const DATA = JSON.parse(document.getElementById("data").textContent);

async function inflated(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = letters.charCodeAt(place);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function doubles(base64) {
  const planes = await inflated(base64);
  const [bytes, count] = [new Uint8Array(planes.length), planes.length / 8];
  for (let plane = 0; plane < 8; plane++) {
    for (let place = 0; place < count; place++) bytes[8 * place + plane] = planes[plane * count + place];
  }
  return new Float64Array(bytes.buffer);
}

// A function from a row's number to its value in the column.
async function readerOf({ numbers, names, lengths }) {
  const values = await doubles(numbers);
  if (names) return (row) => names[values[row]];
  if (!lengths) return (row) => values[row];
  const starts = [0];
  for (const length of await doubles(lengths)) starts.push(starts.at(-1) + length);
  return (row) => values.subarray(starts[row], starts[row + 1]);
}

// Rows by problem and algorithm. They become objects only when their problem is asked for.
class Table {
  static async unpacked({ length, columns }) {
    const readers = await Promise.all(Object.entries(columns).map(async ([name, own]) => [name, await readerOf(own)]));
    return new Table(length, columns, readers);
  }

  constructor(length, columns, readers) {
    const problemOf = Object.fromEntries(readers).problem;
    Object.assign(this, { columns, readers, places: Map.groupBy(range(length), problemOf), read: new Map() });
  }

  // The rows of each algorithm on a problem.
  on(problem) {
    if (!this.read.has(problem)) {
      const rows = (this.places.get(problem.key) ?? []).map((place) => {
        const row = {};
        for (const [name, reader] of this.readers) row[name] = reader(place);
        return row;
      });
      this.read.set(
        problem,
        Map.groupBy(rows, (row) => row.algorithm),
      );
    }
    return this.read.get(problem);
  }

  at(problem, algorithm) {
    return this.on(problem).get(algorithm)?.[0];
  }

  rows(problems, algorithms) {
    return problems.flatMap((problem) => algorithms.flatMap((name) => this.on(problem).get(name) ?? []));
  }

  // Without the digits that packing did not keep.
  rounded(name, value) {
    const digits = this.columns[name]?.digits;
    return digits ? Number(value.toPrecision(digits)) : value;
  }

  records(problems, algorithms) {
    const record = (row) => Object.entries(row).map(([name, value]) => [name, this.rounded(name, value)]);
    return this.rows(problems, algorithms).map((row) => Object.fromEntries(record(row)));
  }
}

// Puts a Table in the place of each packed one.
async function unpack(holder) {
  const parts = Object.entries(holder).filter(([, part]) => part && typeof part === "object");
  await Promise.all(
    parts.map(async ([key, part]) => {
      if (part.columns?.problem) holder[key] = await Table.unpacked(part);
      else await unpack(part);
    }),
  );
}
