"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const body = document.querySelector("#students tbody");
const rows = []; // by each student's number
for (const row of body.rows) rows[row.dataset.number] = row;
const dialog = byId("student");
const order = [...body.rows].map((row) => Number(row.dataset.number));
let group = null;
let current = -1;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

// Colouring a whole class's code beforehand would take longer than grading it.
const TOKEN = /(#.*)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\b(and|as|assert|async|await|break|class|continue|def|del|elif|else|except|False|finally|for|from|global|if|import|in|is|lambda|None|nonlocal|not|or|pass|raise|return|True|try|while|with|yield)\b|\b(\d[\d.]*)/;
function colour(line) {
  const pieces = line.textContent.length > 500 ? [line.textContent] : line.textContent.split(TOKEN);
  line.replaceChildren(...pieces.map((text, n) => (text && n % 5 ? make("span", " cskm"[n % 5], text) : text || "")));
}
document.querySelectorAll(".listing li").forEach(colour);

function listing(code) {
  const lines = code.text.split("\n").map((text, n) => make("li", n + 1 === code.marked ? "marked" : "", text));
  lines.forEach(colour);
  return [make("p", "caption", code.name), make("ol", "listing", ...lines)];
}

const visible = () => order.filter((index) => !rows[index].hidden);

const notes = (about) => about.notes.map((note) => make("p", "soft", note));
const head = (tag, about) => make("div", "head", make(tag, "", about.title), make("span", about.passed ? "score full" : "score", about.score));

function changes(history) {
  const lines = history.map(([day, id, before, after, cause]) => make("li", "", `${day}, ${id}: ${before ? before + " → " : ""}${after || "none"} (${cause})`));
  return lines.length ? [make("details", "history", make("summary", "soft", "History"), make("ul", "", ...lines))] : [];
}

function section(unit) {
  const works = unit.works.flatMap((work) => {
    const outcome = make("div", "");
    outcome.innerHTML = data.outcomes[work.outcome] ?? ""; // escaped by the template that made it
    return [head("h3", work), ...notes(work), make("div", "work", outcome, make("div", "", ...work.code.flatMap(listing)))];
  });
  const about = [...notes(unit), ...changes(unit.history)];
  return make("section", "unit", ...(unit.heading ? [head("h2", unit.heading), ...about, ...works] : [...works, ...about]));
}

function show(index) {
  const student = data.students[index];
  if (!student) return;
  current = index;
  byId("who").textContent = student.who;
  byId("feedback").href = "feedback/" + encodeURIComponent(student.page);
  byId("works").replaceChildren(...notes(student), ...student.sections.map(section));
  const listed = visible();
  byId("previous").disabled = listed.indexOf(index) <= 0;
  byId("next").disabled = listed.indexOf(index) === listed.length - 1;
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function step(by) {
  const listed = visible();
  show(listed[listed.indexOf(current) + by]);
}

function filter() {
  const words = byId("search").value.toLowerCase();
  rows.forEach((row, index) => {
    row.hidden = Boolean(group && !group.has(index)) || !row.textContent.toLowerCase().includes(words);
  });
  const count = visible().length;
  byId("shown").textContent = count < order.length ? `${count} of ${order.length}` : "";
  byId("everyone").hidden = !group;
}

function sort(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  document.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const texts = rows.map((row) => row.cells[header.cellIndex].textContent);
  const compare = header.classList.contains("n") ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  order.sort((a, b) => sign * compare(texts[a], texts[b]));
  body.replaceChildren();
  for (const index of order) body.append(rows[index]);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#student-']");
  const header = event.target.closest("#students th");
  if (link) {
    event.preventDefault();
    show(Number(link.hash.split("-")[1]));
  } else if (header) {
    sort(header);
  } else if (event.target.dataset.rows || event.target.id === "everyone") {
    group = event.target.dataset.rows ? new Set(event.target.dataset.rows.split(",").map(Number)) : null;
    byId("search").value = "";
    filter();
    byId("students").scrollIntoView();
  }
});
for (const details of document.querySelectorAll(".group")) {
  details.addEventListener("toggle", () => {
    const line = details.querySelector(".marked");
    if (line) line.parentElement.scrollTop = line.offsetTop - line.parentElement.clientHeight / 2;
  });
}
byId("search").addEventListener("input", filter);
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
byId("close").addEventListener("click", () => dialog.close());
if (location.hash.startsWith("#student-")) show(Number(location.hash.split("-")[1]));
