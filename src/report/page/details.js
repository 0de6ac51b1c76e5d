// One test in full, in a dialog. Its address is #test=N, so it can be linked to.

function logView(passages, title) {
  const hasTimes = passages.some(([, arrival]) => arrival !== null);
  const rows = passages.map(([text, arrival, leftOut]) => [
    leftOut > 0 && element("div.gap", {}, `${formatSize(leftOut)} left out`),
    element(
      "div.passage",
      {},
      hasTimes && element("span.arrival", { "data-time": arrival === null ? "" : formatTime(arrival) }),
      element("pre", {}, text),
    ),
  ]);
  return element("div.log", { tabindex: 0, role: "group", "aria-label": title }, rows);
}

function outputOf(test, attempt) {
  if (!attempt.log) return element("p.quiet", {}, "It has no output.");
  const passages = logOf(test, attempt);
  const path = attempt.log.startsWith("/") ? attempt.log : run.logFolder + attempt.log;
  const absent =
    passages === null ? "Its log was not there when this page was written." : "This page had no room for its log.";
  return [passages ? logView(passages, "Output") : element("p", {}, absent), element("p.path", {}, path)];
}

function neighbourList(attempt) {
  const neighbours = neighboursOf(attempt);
  if (!neighbours.length) return element("p.quiet", {}, "Nothing else of this run ran beside it.");
  const list = element("ul.neighbours");
  return [list, growingList(list, neighbours, (test) => element("li", {}, testLink(test)), 20)];
}

function attemptView(test, attempt, place) {
  const isDecisive = attempt === test.decisive;
  const node = element(
    "details.attempt",
    isDecisive ? { open: "" } : {},
    element(
      "summary",
      {},
      element("b", {}, `Attempt ${place + 1} `),
      badge(isDecisive ? test.status : attempt.outcome),
      quiet(` at ${formatTime(attempt.begin)} · ${figuresOf(attempt).join(" · ")}`),
    ),
  );
  const curves = [
    curveChart("GPU memory, with the driver's share", attempt, "gpu"),
    curveChart("Host memory", attempt, "host"),
  ];
  const fill = () =>
    node.append(
      element(
        "div",
        {},
        attempt.remarks.map((remark) => element("p", {}, remark)),
        curves.some(Boolean) && element("div.charts", {}, curves),
        element("h4", {}, "Neighbours"),
        neighbourList(attempt),
        stacks.get(attempt.index) && [element("h4", {}, "Stacks"), logView(stacks.get(attempt.index), "Stacks")],
        element("h4", {}, "Output"),
        outputOf(test, attempt),
      ),
    );
  if (isDecisive) fill();
  else node.addEventListener("toggle", fill, { once: true });
  return node;
}

function trendView(test) {
  const trend = trendOf(test);
  if (trend.length < 2) return null;
  const grey = trend.every((point) => point.passed) ? "" : "; the grey ones did not pass";
  return [
    element("h3", {}, "Trend", quiet(` its last ${trend.length} attempts${grey}`)),
    element(
      "div.charts.trend",
      {},
      trendChart("Time", trend, "seconds", formatTime),
      trendChart("GPU memory", trend, "gpu", formatSize),
      trendChart("Host memory", trend, "host", formatSize),
    ),
  ];
}

function factsOf(test) {
  const fact = (name, value, format, note) =>
    element(
      "div",
      {},
      element("dt", {}, name),
      element("dd", {}, value === null ? "not measured" : format(value), note && quiet(` by ${note}`)),
    );
  return element(
    "dl.facts",
    {},
    fact("Time", test.seconds, formatTime),
    fact("GPU memory", test.gpu, (bytes) => (bytes ? formatSize(bytes) : "none"), test.gauge),
    fact("Host memory", test.host, formatSize),
  );
}

function testView(test, close) {
  return element(
    "article",
    {},
    element(
      "div.heading",
      {},
      element("h2.name", { id: "details-title" }, test.name),
      badge(test.status),
      element("div.buttons", {}, button("Close", close)),
    ),
    element("p.quiet", {}, [`#${test.id}`, test.labels, !test.isBad && test.reason].filter(Boolean).join(" · ")),
    test.decisive && factsOf(test),
    test.problems.length &&
      element(
        "ul.problems",
        {},
        test.problems.map((problem) => problemCard(problem, { isOwn: true })),
      ),
    trendView(test),
    test.attempts.length && element("h3", {}, "Attempts"),
    test.attempts.map((attempt, place) => attemptView(test, attempt, place)),
  );
}

function detailsDialog() {
  const dialog = element("dialog", {
    "aria-labelledby": "details-title",
    onclick: (event) => event.target === dialog && dialog.close(),
    onclose: () => dialog.open || history.replaceState(null, "", location.href.split("#")[0]),
  });
  dialog.followAddress = () => {
    const test = tests[location.hash.match(/^#test=(\d+)$/)?.[1]];
    if (!test) return dialog.close();
    dialog.replaceChildren(testView(test, () => dialog.close()));
    if (!dialog.open) dialog.showModal();
    dialog.querySelector("button").focus();
    for (const log of dialog.querySelectorAll("[aria-label=Output]")) log.scrollTop = log.scrollHeight;
  };
  return dialog;
}
