// The timeline's view, and how pointer and keyboard move it.

const LANE_GAP = 44;

function legendOf() {
  const has = (...outcomes) => launched.some((attempt) => outcomes.includes(attempt.outcome));
  const entries = [
    ["passed", "passed", has("passed")],
    ["failed", "failed", has("failed")],
    ["held", "held for memory", launched.some((attempt) => attempt.holds.length)],
    ["evicted", "evicted or void, to run again", has("evicted", "void")],
    ["skipped", "skipped", has("skipped")],
  ];
  return element(
    "ul.legend",
    {},
    entries.map(([key, words, isUsed]) => isUsed && element(`li.${key}`, {}, words)),
  );
}

function describe(item) {
  if (!item.test) {
    return [
      element("b", {}, item.name),
      element(
        "div",
        {},
        formatTime(item.seconds),
        item.usualSeconds !== null && `, usually ${formatTime(item.usualSeconds)}`,
      ),
    ];
  }
  const { length } = item.test.attempts;
  return [
    element("b", {}, item.test.name),
    element(
      "div",
      {},
      badge(item.outcome),
      length > 1 && ` attempt ${item.test.attempts.indexOf(item) + 1} of ${length}`,
    ),
    ...figuresOf(item).map((figure) => element("div", {}, figure)),
  ];
}

class Timeline {
  constructor(lanes) {
    this.lanes = lanes;
    this.height = -10;
    for (const lane of lanes) this.height = (lane.top = this.height + LANE_GAP) + lane.height;
    this.height += AXIS_HEIGHT + 4;
    this.items = [...steps, ...launched];

    const begin = -largest(steps.map((step) => -step.begin));
    let end = largest([run.seconds, 0.001, ...this.items.map((item) => item.end)]);
    // A deadline that is far off would squeeze the run into a corner.
    this.isDeadlineFar = run.deadline?.at > end + (end - begin) / 2;
    if (run.deadline && !this.isDeadlineFar) end = Math.max(end, run.deadline.at);
    this.whole = [begin, end + (end - begin) / 100];
    this.range = this.whole;

    this.canvas = element("canvas", { "aria-hidden": "true" });
    this.overlay = element("canvas.overlay", { "aria-hidden": "true" });
    this.tip = element("div.tip", { role: "status" });
    this.node = element(
      "div.plot",
      {
        tabindex: 0,
        role: "application",
        "aria-label": "Timeline",
        "aria-describedby": "timeline-help",
        style: `height: ${this.height}px`,
        onkeydown: (event) => this.onKey(event),
        onpointerdown: (event) => (this.drag = { x: event.clientX, range: this.range, hasMoved: false }),
        onpointermove: (event) => this.onMove(event),
        onpointerleave: () => this.point(null),
        onblur: () => this.point(null),
        onclick: (event) => this.drag?.hasMoved || this.open(this.itemAt(event)),
        onwheel: (event) => this.onWheel(event),
      },
      this.canvas,
      this.overlay,
      this.tip,
    );
    new ResizeObserver(() => this.draw()).observe(this.node);
    addEventListener("themechange", () => this.draw());
  }

  draw() {
    const [begin, end] = this.range;
    const width = Math.max(this.node.clientWidth - GUTTER, 1);
    const scale = width / (end - begin);
    this.view = { begin, end, width, xOf: (time) => (time - begin) * scale, timeAt: (x) => begin + x / scale };
    const painter = new Painter(this.canvas, this.view, this.height);
    painter.axis(this.lanes);
    for (const lane of this.lanes) {
      lane.shapes = lane.layOut(this.view);
      painter.lane(lane);
    }
    if (run.deadline)
      painter.moment(`deadline (${formatTime(run.deadline.length)})`, run.deadline.at, 6, this.height - AXIS_HEIGHT);
    this.point(null);
  }

  show(begin, length) {
    const [first, last] = this.whole;
    length = Math.min(length, last - first);
    begin = clamp(begin, first, last - length);
    this.range = [begin, begin + length];
    this.draw();
  }

  zoom(factor, centre = (this.range[0] + this.range[1]) / 2) {
    const [begin, end] = this.range;
    factor = Math.max(factor, 0.005 / (end - begin));
    this.show(centre - (centre - begin) * factor, (end - begin) * factor);
  }

  placeOf(event) {
    const bounds = this.node.getBoundingClientRect();
    return [event.clientX - bounds.left - GUTTER, event.clientY - bounds.top];
  }

  itemAt(event) {
    const [x, y] = this.placeOf(event);
    const lane = x >= 0 && this.lanes.find(({ top, height }) => y >= top && y <= top + height);
    const covers = (box) => x >= box.left && x <= box.right && y - lane.top >= box.top && y - lane.top <= box.bottom;
    return (lane && lane.shapes.find((shape) => shape.boxes.some(covers))?.item) || null;
  }

  point(item, x, y) {
    if (item !== this.pointed) {
      const painter = new Painter(this.overlay, this.view, this.height);
      if (item) painter.highlight(this.lanes, item);
      this.tip.replaceChildren(...(item ? describe(item) : []));
      this.node.style.cursor = item?.test ? "pointer" : "";
    }
    this.pointed = item;
    if (!item) return;
    this.tip.style.left = `${Math.max(0, Math.min(GUTTER + x + 14, this.node.clientWidth - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${y + 18}px`;
  }

  open(item) {
    if (item?.test) location.hash = `test=${item.test.index}`;
  }

  onMove(event) {
    const drag = event.buttons === 1 && this.drag;
    if (!drag || !(drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 3))
      return this.point(this.itemAt(event), ...this.placeOf(event));
    const length = drag.range[1] - drag.range[0];
    this.show(drag.range[0] - ((event.clientX - drag.x) / this.view.width) * length, length);
  }

  // A plain wheel scrolls the page. A pinch comes as a wheel with Ctrl.
  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(2 ** (clamp(event.deltaY, -50, 50) / 100), this.view.timeAt(this.placeOf(event)[0]));
  }

  select(place) {
    const item = this.items[(this.selected = clamp(place, 0, this.items.length - 1))];
    const length = this.range[1] - this.range[0];
    if (item.end < this.range[0] || item.begin > this.range[1]) this.show(item.begin - length / 4, length);
    const lane = this.lanes.find(({ shapes }) => shapes.some((shape) => shape.item === item));
    const box = lane?.shapes.find((shape) => shape.item === item).boxes[0];
    if (box) this.point(item, box.left, lane.top + box.bottom);
  }

  onKey(event) {
    const centre = this.pointed ? clamp(this.pointed.begin, ...this.range) : undefined;
    const action = {
      ArrowRight: () => this.select((this.selected ?? -1) + 1),
      ArrowLeft: () => this.select((this.selected ?? 1) - 1),
      Home: () => this.select(0),
      End: () => this.select(Infinity),
      Enter: () => this.open(this.items[this.selected]),
      "+": () => this.zoom(0.5, centre),
      "=": () => this.zoom(0.5, centre),
      "-": () => this.zoom(2, centre),
      0: () => this.show(-Infinity, Infinity),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

function timelineSection() {
  const lanes = allLanes();
  if (!lanes.length) return null;
  const timeline = new Timeline(lanes);
  return element(
    "section",
    { id: "timeline" },
    element(
      "div.heading",
      {},
      element("h2", {}, "Timeline"),
      legendOf(),
      element(
        "div.buttons",
        {},
        steps.length && launched.length && button("This run", () => timeline.show(0, timeline.whole[1])),
        button(steps.length ? "Whole job" : "Fit", () => timeline.show(-Infinity, Infinity)),
        button("−", () => timeline.zoom(2), { "aria-label": "Zoom out" }),
        button("+", () => timeline.zoom(0.5), { "aria-label": "Zoom in" }),
      ),
    ),
    element("div.panel.padded", {}, timeline.node),
    element(
      "p.help",
      { id: "timeline-help" },
      timeline.isDeadlineFar && `The deadline was ${formatTime(run.deadline.at - run.seconds)} away at the end. `,
      "Height is memory in use. Click an attempt to open it, drag to move, Ctrl and the wheel to zoom. ",
      "Keys: ← → Enter + − 0.",
    ),
  );
}
