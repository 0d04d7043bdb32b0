// The ten deliveries, a line, and each error drawn as a square.

const KM = [30, 50, 80, 100, 130, 160, 200, 240, 270, 300];
const HOURS = [10, 11, 17, 17, 23, 24, 31, 33, 40, 44];
const DELIVERIES = KM.map((x, i) => ({ x, y: HOURS[i] }));
const OUTLIER = { x: 60, y: 45 };
const LINES = { A: { w: 0.08, b: 12 }, B: { w: 0.12, b: 6 }, C: { w: 0, b: 25 } };
const MAX = { x: 320, y: 50 };

const root = document.getElementById("squares");
const plot = root.querySelector("svg");
const buttons = root.querySelectorAll(".presets button");
const input = (name) => root.querySelector(`[name=${name}]`);
const show = (name, text) => {
  const place = root.querySelector(`[data-show=${name}]`);
  if (place.textContent !== text) place.textContent = text; // a screen reader repeats whatever is rewritten
};

let preset = "A"; // null once the line has been moved by hand
let line = LINES.A;
let drawn = line; // trails `line` while it glides to a preset
let frame = 0;
let pointed; // turns a pointer event into km and hours
let held = null; // while the line is dragged: where it was taken, and the point that it turns around

const absolute = () => input("absolute").checked;
const points = () => (input("outlier").checked ? [...DELIVERIES, OUTLIER] : DELIVERIES);
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const predict = ({ w, b }, x) => w * x + b;
// The right handle moves inward where the line leaves the picture.
const handles = ({ w, b }) => [15, Math.min(MAX.x - 10, (MAX.y - 1 - b) / w)];

function loss(candidate, data) {
  const errors = data.map(({ x, y }) => predict(candidate, x) - y);
  return mean(errors.map((error) => (absolute() ? Math.abs(error) : error * error)));
}

function bestLine(data) {
  const through = (p, w) => ({ w, b: p.y - w * p.x });
  if (absolute()) {
    // MAE has no formula, but one of its best lines always passes through two of the points.
    const candidates = data.flatMap((p, i) => data.slice(i + 1).map((q) => through(p, (q.y - p.y) / (q.x - p.x))));
    return candidates.reduce((best, next) => (loss(next, data) < loss(best, data) - 1e-9 ? next : best));
  }
  const centre = { x: mean(data.map((p) => p.x)), y: mean(data.map((p) => p.y)) };
  const together = mean(data.map((p) => (p.x - centre.x) * (p.y - centre.y)));
  return through(centre, together / mean(data.map((p) => (p.x - centre.x) ** 2)));
}

function add(parent, tag, attributes, text = "") {
  const shape = document.createElementNS(plot.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

// One unit of the drawing is one pixel, so squares stay square and labels stay legible at any width.
function draw() {
  const width = plot.clientWidth;
  const controls = root.querySelector(".panel").offsetHeight; // on a projector, they must be in view too
  const height = Math.max(280, Math.round(Math.min(width * 0.58, innerHeight - controls - 110)));
  const box = { left: 30, right: width - 4, top: 26, bottom: height - 42 };
  const X = (km) => box.left + (km / MAX.x) * (box.right - box.left);
  const Y = (hours) => box.bottom - (hours / MAX.y) * (box.bottom - box.top);
  const segment = (parent, name, x1, y1, x2, y2) => add(parent, "line", { class: name, x1, y1, x2, y2 });
  const label = (x, y, anchor, text) => add(plot, "text", { x, y, "text-anchor": anchor }, text);
  pointed = ({ clientX, clientY }) => {
    const { left, top } = plot.getBoundingClientRect();
    return { x: (clientX - left - X(0)) / (X(1) - X(0)), y: (clientY - top - Y(0)) / (Y(1) - Y(0)) };
  };
  plot.setAttribute("height", height);
  plot.replaceChildren();

  for (let hours = 0; hours <= MAX.y; hours += 10) {
    segment(plot, hours ? "grid" : "axis", box.left, Y(hours), box.right, Y(hours));
    label(box.left - 8, Y(hours) + 4, "end", hours);
  }
  for (let km = 0; km <= MAX.x; km += 50) label(X(km), box.bottom + 18, "middle", km);
  label(0, 12, "start", "hours");
  label((box.left + box.right) / 2, height - 4, "middle", "distance in km");

  add(add(plot, "clipPath", { id: "squares-clip" }), "rect", { width, height: box.bottom });
  const area = add(plot, "g", { "clip-path": "url(#squares-clip)" });
  const across = (name, shown) => segment(area, name, X(0), Y(shown.b), X(MAX.x), Y(predict(shown, MAX.x)));
  for (const point of points()) {
    const [x, fact, guess] = [X(point.x), Y(point.y), Y(predict(drawn, point.x))];
    const side = Math.abs(fact - guess);
    // Each square opens away from the line, unless that would push it off the picture.
    const leftward = fact < guess ? x - side >= box.left : x + side > box.right;
    const corner = { x: leftward ? x - side : x, y: Math.min(fact, guess) };
    if (!absolute()) add(area, "rect", { class: "square", ...corner, width: side, height: side });
    segment(area, "error", x, fact, x, guess);
  }
  if (preset === "best" && input("outlier").checked) across("before", bestLine(DELIVERIES));
  across("model", drawn);
  for (const point of points()) {
    add(area, "circle", { class: point === OUTLIER ? "outlier" : "delivery", cx: X(point.x), cy: Y(point.y), r: 4.5 });
  }
  across("grip", drawn);
  for (const [end, km] of handles(drawn).entries()) {
    const centre = { cx: X(km), cy: Y(predict(drawn, km)) };
    add(plot, "circle", { class: "handle", ...centre, r: 8 });
    add(plot, "circle", { class: "grip", "data-end": end, ...centre, r: 10 });
  }

  const size = loss(drawn, points());
  const side = Y(0) - Y(absolute() ? size : Math.sqrt(size));
  const [x, y] = [box.right - 8, box.bottom - 8];
  if (absolute()) segment(area, "error", x, y, x, y - side);
  else add(area, "rect", { class: "mean", x: x - side, y: y - side, width: side, height: side });
  label(x - (absolute() ? 0 : side) - 8, y, "end", absolute() ? "the mean length" : "the mean square");
}

function glide() {
  const [from, start] = [drawn, performance.now()];
  const step = () => {
    const share = 1 - (1 - Math.min(1, (performance.now() - start) / 350)) ** 3;
    drawn = { w: from.w + (line.w - from.w) * share, b: from.b + (line.b - from.b) * share };
    draw();
    if (share < 1) frame = requestAnimationFrame(step);
  };
  step();
}

function caption() {
  if (preset === "best" && input("outlier").checked) {
    const pull = absolute() ? "Under MAE the outlier barely moves it." : "One huge square was enough to tilt it.";
    return `The dashed line was the best one before the outlier (the ring) came. ${pull}`;
  }
  return absolute()
    ? "Each dot is a delivery, and each stick is the line's error for it. The MAE is the sticks' mean length."
    : "Each dot is a delivery, and the line's error for it is the side of a square. The MSE is the squares' mean area.";
}

function update() {
  const exact = preset ? (LINES[preset] ?? bestLine(points())) : line;
  const [w, b] = preset === "best" ? [exact.w.toFixed(4), exact.b.toFixed(2)] : [exact.w.toFixed(3), exact.b.toFixed(1)];
  line = { w: Number(w), b: Number(b) }; // the loss is that of the line as it is printed
  input("w").value = line.w;
  input("b").value = line.b;
  input("w").setAttribute("aria-valuetext", `${w} hours per km`);
  input("b").setAttribute("aria-valuetext", `${b} hours`);
  for (const button of buttons) button.setAttribute("aria-pressed", button.value === preset);
  show("formula", `hours = ${w} · km + ${b}`);
  show("name", absolute() ? "MAE" : "MSE");
  show("loss", loss(line, points()).toFixed(2));
  show("caption", caption());
  const errors = points().map(({ x, y }) => `${(predict(line, x) - y).toFixed(1)} at ${x} km`);
  plot.setAttribute("aria-label", `The deliveries and the line. Its errors in hours: ${errors.join(", ")}.`);

  cancelAnimationFrame(frame);
  if (preset && (line.w !== drawn.w || line.b !== drawn.b) && !matchMedia("(prefers-reduced-motion: reduce)").matches) return glide();
  drawn = line;
  draw();
}

function followSliders() {
  preset = null;
  line = { w: input("w").valueAsNumber, b: input("b").valueAsNumber };
  update();
}

// The line goes by way of the sliders, which hold it to their steps and their range.
function drag(to) {
  const { from, start, pivot } = held;
  const rise = to.y - from.y;
  if (pivot) input("w").value = start.w + rise / (from.x - pivot.x);
  input("b").value = pivot ? pivot.y - input("w").valueAsNumber * pivot.x : start.b + rise;
  followSliders();
}

plot.addEventListener("pointerdown", (event) => {
  if (!event.target.matches(".grip") || event.button || !event.isPrimary) return;
  const { end } = event.target.dataset;
  const x = end && handles(line)[1 - end];
  held = { from: pointed(event), start: line, pivot: end && { x, y: predict(line, x) } };
  plot.setPointerCapture(event.pointerId); // the shapes are drawn anew at each move
  event.preventDefault();
});
plot.addEventListener("pointermove", (event) => held && event.isPrimary && drag(pointed(event)));
plot.addEventListener("lostpointercapture", ({ target }) => target === plot && (held = null));
// A finger on the line moves it, and anywhere else scrolls the page.
plot.addEventListener("touchstart", (event) => held && event.preventDefault(), { passive: false });

root.addEventListener("input", ({ target }) => (target.type === "range" ? followSliders() : update()));
for (const button of buttons) {
  button.addEventListener("click", () => {
    preset = button.value;
    update();
  });
}
addEventListener("resize", draw);
update();
