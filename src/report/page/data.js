// What report/page.cpp wrote, as objects that point to one another.

const data = JSON.parse(document.getElementById("data").textContent);

function objectsOf({ columns, rows }) {
  return rows.map((row, index) => {
    const object = { index };
    columns.forEach((name, place) => (object[name] = row[place]));
    return object;
  });
}

function groupsOf(numbers = [], size, convert) {
  return Array.from({ length: numbers.length / size }, (_, i) => convert(...numbers.slice(i * size, (i + 1) * size)));
}

const run = data.run;
const [devices, tests, attempts, steps, compiles, problems] = [
  data.devices,
  data.tests,
  data.attempts,
  data.steps,
  data.compiles,
  data.answer.problems,
].map(objectsOf);
const logs = new Map(data.logs.map(([test, attempt, passages]) => [`${test} ${attempt}`, passages]));
const stacks = new Map(data.stacks);

for (const attempt of attempts) {
  attempt.test = tests[attempt.test];
  attempt.held = sum(attempt.holds.map(([begin, end]) => end - begin));
  attempt.curve = groupsOf(data.curves[attempt.index], 3, (seconds, host, gpu) => ({
    time: attempt.begin + seconds,
    host: host * MIB,
    gpu: gpu * MIB,
  }));
}
for (const test of tests) {
  test.attempts = test.attempts.map((index) => attempts[index]).filter((attempt) => attempt.launched);
  test.decisive = attempts[test.decisive];
  test.held = sum(test.attempts.map((attempt) => attempt.held));
  test.isBad = test.status === "failed" || test.status === "not-run";
  test.problems = [];
}
for (const problem of problems) {
  problem.test = tests[problem.test];
  problem.test?.problems.push(problem);
}
for (const step of steps) step.end = step.begin + step.seconds;

const launched = attempts.filter((attempt) => attempt.launched).sort((a, b) => a.begin - b.begin);
const gpuCount = devices.filter((device) => device.isShown).length;
const deviceName = (index) => (gpuCount > 1 ? `GPU ${index - 1}: ` : "") + devices[index].name;

// Passages; null if the file was missing; undefined if there is no output, or the page had no room for it.
const logOf = (test, attempt) => logs.get(`${test.index} ${attempt.index}`);

function trendOf(test) {
  return groupsOf(data.trends[test.index], 4, (seconds, host, gpu, passed) => ({
    seconds,
    host: host * MIB,
    gpu: gpu === null ? null : gpu * MIB,
    passed,
  }));
}

function neighboursOf(attempt) {
  const lists = ({ index, later }, other) =>
    later.some(
      (distance, i) => i % 2 === 0 && other.index >= index + distance && other.index < index + distance + later[i + 1],
    );
  const beside = attempts.filter((other) => lists(attempt, other) || lists(other, attempt));
  return [...new Set(beside.map((other) => other.test))];
}

function figuresOf(attempt) {
  return [
    formatTime(attempt.end - attempt.begin) + (attempt.held > 0 ? ` (${formatTime(attempt.held)} held)` : ""),
    ...attempt.gpus.map(([device, peak]) => `${formatSize(peak)} on ${deviceName(device)}`),
    attempt.host === null ? "host memory not measured" : `${formatSize(attempt.host)} on the host`,
  ];
}
