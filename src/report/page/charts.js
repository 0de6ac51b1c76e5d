// The small charts in a test's details. Each starts at zero.

const CHART = { width: 220, height: 56 };

function chart(title, figure, [left, right], ...marks) {
  return element(
    "figure.chart",
    {},
    element("figcaption", {}, title, element("b", {}, figure)),
    element(
      "svg",
      {
        viewBox: `0 0 ${CHART.width} ${CHART.height}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `${title} ${figure}`,
      },
      marks,
    ),
    element("div.ends", {}, element("span", {}, left), element("span", {}, right)),
  );
}

function curveChart(title, attempt, key) {
  const peak = largest(attempt.curve.map((point) => point[key]));
  if (!peak) return null;
  const length = Math.max(attempt.end - attempt.begin, 0.001);
  const x = (time) => CHART.width * clamp((time - attempt.begin) / length, 0, 1);
  const stairs = attempt.curve.map(
    (point) => `H${x(point.time)}V${CHART.height - ((CHART.height - 2) * point[key]) / peak}`,
  );
  const line = `M0 ${CHART.height}${stairs.join("")}H${CHART.width}`;
  return chart(
    title,
    `up to ${formatSize(peak)}`,
    ["0s", formatTime(length)],
    element("path.area", { d: `${line}V${CHART.height}Z` }),
    attempt.holds.map(([begin, end]) =>
      element(
        "rect.held",
        { x: x(begin), width: x(end) - x(begin), height: CHART.height },
        element("title", {}, `held for ${formatTime(end - begin)}`),
      ),
    ),
    element("path.line", { d: line }),
  );
}

function trendChart(title, trend, key, format) {
  const most = largest(trend.map((point) => point[key] ?? 0));
  if (!most) return null;
  const pitch = CHART.width / trend.length;
  const width = Math.min(0.76 * pitch, 14);
  const words = (point) => (point[key] === null ? "not measured" : format(point[key]));
  const bars = trend.map((point, i) => {
    const height = point[key] === null ? 0 : Math.max(1, (CHART.height * point[key]) / most);
    return element(
      point.passed ? "rect.bar" : "rect.bar.short",
      { x: (i * (CHART.width - width)) / (trend.length - 1), width, y: CHART.height - height, height },
      element("title", {}, words(point)),
    );
  });
  return chart(title, `up to ${format(most)}`, [words(trend[0]), words(trend.at(-1))], bars);
}
