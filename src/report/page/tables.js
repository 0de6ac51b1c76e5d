// Tables to sort and filter. A column has a title, a `value` to sort by, and a `cell` to show.

const byName = new Intl.Collator("en", { numeric: true }).compare;
const quiet = (words) => element("span.quiet", {}, words);

// With a bar, so that the large ones stand out. What is not measured is never shown as 0.
function figureColumn(title, rows, value, format, { zero, missing = "not measured" } = {}) {
  const most = largest(rows.map((row) => value(row) ?? 0));
  const cell = (row) => {
    if (value(row) === null) return quiet(missing instanceof Function ? missing(row) : missing);
    if (value(row) === 0 && zero !== undefined) return quiet(zero);
    return element("span.figure", { style: `--share: ${(100 * value(row)) / (most || 1)}%` }, format(value(row)));
  };
  return { title, value, cell, isFigure: true, isEmpty: !most };
}

class Table {
  constructor(title, rows, columns, sortedBy) {
    this.rows = rows;
    this.columns = columns.filter((column) => !column.isEmpty);
    this.matches = () => true;
    this.heads = this.columns.map((column) =>
      element(
        column.isFigure ? "th.right" : "th",
        { scope: "col" },
        button(column.title, () => this.sort(column)),
      ),
    );
    this.body = element("tbody");
    this.foot = element("div");
    this.count = element("span.quiet", { role: "status" });
    this.node = element(
      "div",
      {},
      element(
        "div.panel.scrolls",
        {},
        element("table", { "aria-label": title }, element("thead", {}, element("tr", {}, this.heads)), this.body),
      ),
      this.foot,
    );
    this.sort(this.columns.find((column) => column.title === sortedBy));
  }

  sort(column) {
    if (column) {
      this.isDescending = column === this.sortedBy ? !this.isDescending : Boolean(column.isFigure);
      const compare = column.compare ?? ((a, b) => a - b);
      const sign = this.isDescending ? -1 : 1;
      this.rows = this.rows
        .map((row) => [column.value(row), row])
        .sort(
          ([a, first], [b, second]) =>
            (a === null) - (b === null) || sign * compare(a, b) || first.index - second.index,
        )
        .map(([, row]) => row);
    }
    this.sortedBy = column;
    const direction = this.isDescending ? "descending" : "ascending";
    this.heads.forEach((head, i) => head.setAttribute("aria-sort", this.columns[i] === column ? direction : "none"));
    this.fill();
  }

  filter(matches) {
    this.matches = matches;
    this.fill();
  }

  fill() {
    const rows = this.rows.filter(this.matches);
    const render = (row) =>
      element(
        "tr",
        {},
        this.columns.map((column) => element(column.isFigure ? "td.right" : "td", {}, column.cell(row))),
      );
    this.body.replaceChildren();
    this.foot.replaceChildren(
      rows.length ? growingList(this.body, rows, render, 50) : element("p.help", {}, "Nothing matches."),
    );
    this.count.textContent =
      (rows.length < this.rows.length ? `${formatCount(rows.length)} of ` : "") + formatCount(this.rows.length);
  }
}

function tableSection(title, table, ...controls) {
  return element(
    "section",
    { id: title.toLowerCase() },
    element("div.heading", {}, element("h2", {}, title), table.count, element("div.buttons", {}, controls)),
    table.node,
  );
}

function searchBox(placeholder, oninput) {
  const box = element("input", { type: "search", placeholder, "aria-label": placeholder, oninput });
  box.accepts = (text) =>
    box.value
      .toLowerCase()
      .split(" ")
      .every((word) => text.toLowerCase().includes(word));
  return box;
}

const nameColumn = (cell) => ({ title: "Name", value: (row) => row.name, compare: byName, cell });

function testSection() {
  if (!tests.length) return null;
  const kindsOf = (test) => test.problems.filter((problem) => !problem.isVerdict).map((problem) => problem.kind);
  const needsLook = (test) =>
    test.isBad || test.problems.length > 0 || test.attempts.some((one) => one.outcome !== test.status);
  const rank = (test) =>
    test.status === "failed" ? 0 : test.isBad ? 1 : needsLook(test) ? 2 : test.status === "passed" ? 3 : 4;
  const missing = (test) => (test.decisive ? "not measured" : "");
  const title = `${run.role[0].toUpperCase()}${run.role.slice(1)}s`;
  const table = new Table(
    title,
    tests,
    [
      { title: "#", value: (test) => test.index, cell: (test) => quiet(test.id) },
      nameColumn((test) => [testLink(test), test.labels && element("span.labels", {}, test.labels)]),
      {
        title: "Status",
        value: rank,
        cell: (test) => [badge(test.status), quiet(` ${[test.cause, ...new Set(kindsOf(test))].join(" ")}`)],
      },
      figureColumn("Time", tests, (test) => test.seconds, formatTime, { missing }),
      figureColumn("Held", tests, (test) => test.held, formatTime, { zero: "" }),
      {
        ...figureColumn("GPU memory", tests, (test) => test.gpu, formatSize, { zero: "none", missing }),
        isEmpty: !gpuCount,
      },
      figureColumn("Host memory", tests, (test) => test.host, formatSize, { missing }),
      {
        title: "Attempts",
        value: (test) => test.attempts.length,
        cell: (test) => String(test.attempts.length),
        isFigure: true,
      },
    ],
    "Status",
  );

  const groups = new Map([
    ["All", () => true],
    ["Worth a look", needsLook],
  ]);
  for (const status of new Set(tests.map((test) => test.status))) groups.set(status, (test) => test.status === status);
  const update = () =>
    table.filter(
      (test) =>
        groups.get(choice.value)(test) && search.accepts(`${test.name} ${test.labels} ${test.cause} ${kindsOf(test)}`),
    );
  const search = searchBox("Name, label, cause or finding", update);
  const choice = element(
    "select",
    { "aria-label": "Status", onchange: update },
    [...groups.keys()].map((name) => element("option", {}, name)),
  );
  return tableSection(title, table, search, choice);
}

function stepSection() {
  if (!steps.length) return null;
  const outcome = (step) =>
    !step.hasEnded
      ? badge("not ended", "skipped")
      : step.exitCode
        ? badge(`exit ${step.exitCode}`, "failed")
        : badge("passed");
  return tableSection(
    "Steps",
    new Table("Steps", steps, [
      nameColumn((step) => element("span.name", {}, step.name)),
      { title: "Status", value: (step) => -step.exitCode, cell: outcome },
      figureColumn("Time", steps, (step) => step.seconds, formatTime),
      figureColumn("Usual time", steps, (step) => step.usualSeconds, formatTime, { missing: "not known" }),
      figureColumn("Output", steps, (step) => step.output, formatSize),
      figureColumn("Usual output", steps, (step) => step.usualOutput, formatSize, { missing: "not known" }),
      figureColumn("Host memory", steps, (step) => step.host, formatSize),
    ]),
  );
}

function compileSection() {
  if (!compiles.length) return null;
  const table = new Table(
    "Build",
    compiles,
    [
      nameColumn((compile) => element("span.name", {}, compile.name)),
      {
        title: "Status",
        value: (compile) => compile.succeeded,
        cell: (compile) => (compile.succeeded ? badge("built", "passed") : badge("failed")),
      },
      figureColumn("Time", compiles, (compile) => compile.seconds, formatTime),
      figureColumn("Held", compiles, (compile) => compile.held, formatTime, { zero: "" }),
      figureColumn("Host memory", compiles, (compile) => compile.host, formatSize),
      figureColumn("Size", compiles, (compile) => compile.size, formatSize),
      {
        title: "Attempts",
        value: (compile) => compile.attempts,
        cell: (compile) => String(compile.attempts),
        isFigure: true,
      },
    ],
    "Host memory",
  );
  const search = searchBox("File", () => table.filter((compile) => search.accepts(compile.name)));
  return tableSection("Build", table, search);
}
