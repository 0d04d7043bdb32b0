"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const body = document.querySelector("#students tbody");
const table = body.closest("table");
const headers = [...table.tHead.rows[0].cells];
const folds = [...document.querySelectorAll("main details:not(td *)")];
const rows = []; // by each student's number
for (const row of body.rows) rows[row.dataset.number] = row;
const dialog = byId("student");
const unsorted = [...body.rows].map((row) => Number(row.dataset.number));
let order = unsorted;
// The browser's history keeps the view, so that Back and a reload bring it back. The address names the open student.
let view = { search: "", column: -1, sign: 1, group: null };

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

function centreMarkedLine(box) {
  const line = box?.querySelector(".marked");
  if (line) box.scrollTop += line.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
}

// One student's work

function drawn(className, html) {
  const element = make("div", className);
  element.innerHTML = html; // escaped by the template that made it
  for (const picture of element.querySelectorAll("[data-picture]")) picture.src = data.outcomes[picture.dataset.picture];
  element.querySelectorAll(".code li[data-line]").forEach(colour);
  return element;
}

const notes = (about) => about.notes.map((note) => make("p", "soft", note));
const head = (tag, about) => make("div", "head", make(tag, "", about.title), make("span", about.passed ? "score full" : /^\d/.test(about.score) ? "score" : "score none", about.score));

function changes(history) {
  const lines = history.map(([day, id, before, after, cause]) => make("li", "", `${day}, ${id}: ${before ? before + " → " : ""}${after || "none"} (${cause})`));
  return lines.length ? [make("details", "history", make("summary", "soft", "History"), make("ul", "", ...lines))] : [];
}

function named(element, id) {
  element.dataset.id = id;
  return element;
}

function topic(work) {
  const verdicts = drawn("", (work.verdicts ?? []).map((key) => data.outcomes[key]).join(""));
  const columns = [verdicts, drawn("view", work.view ?? "")].filter((column) => column.childElementCount);
  return named(make("div", "topic", head("h3", work), ...notes(work), make("div", "work", ...columns)), work.id);
}

function section(unit) {
  const works = unit.works.map(topic);
  const about = [...notes(unit), ...changes(unit.history)];
  return named(make("section", "unit", ...(unit.heading ? [head("h2", unit.heading), ...about, ...works] : [...works, ...about])), unit.id);
}

const visible = () => order.filter((index) => !rows[index].hidden);

// The student that the address names, and which of their exercises.
function opened() {
  const [, number, id = ""] = location.hash.match(/^#student-(\d+)(?:\/(.*))?$/) ?? [];
  return { index: Number(number), id };
}

function showStudent() {
  const { index, id } = opened();
  const student = data.students[index];
  if (!student) return dialog.close();
  byId("who").textContent = student.who;
  byId("feedback").href = "feedback/" + encodeURIComponent(student.page);
  byId("works").replaceChildren(...notes(student), ...student.sections.map(section));
  const listed = visible();
  byId("previous").disabled = listed.indexOf(index) <= 0;
  byId("next").disabled = listed.indexOf(index) === listed.length - 1;
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  const places = [...dialog.querySelectorAll(".topic, .unit")];
  const wanted = places.findLast((place) => encodeURIComponent(place.dataset.id) === id);
  wanted?.classList.add("wanted");
  const arrange = () => {
    dialog.querySelectorAll(".view").forEach(centreMarkedLine);
    if (wanted) dialog.scrollTop += wanted.getBoundingClientRect().top - dialog.firstElementChild.getBoundingClientRect().bottom;
  };
  arrange();
  // A picture has no height until it is read.
  const pictures = [...dialog.querySelectorAll("img")];
  if (pictures.length) Promise.allSettled(pictures.map((picture) => picture.decode())).then(arrange);
}

function openStudent(address) {
  remember();
  history.pushState({ ...history.state, pushed: true }, "", address);
  showStudent();
}

function closeStudent() {
  if (history.state?.pushed) return history.back();
  history.replaceState(history.state, "", "#");
}

function step(by) {
  const { index, id } = opened();
  const listed = visible();
  history.replaceState(history.state, "", `#student-${listed[listed.indexOf(index) + by]}${id && "/" + id}`);
  showStudent();
}

// The table of students

const LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ħ: "h", ς: "σ" };
const SPELT_OUT = { ä: "ae", ö: "oe", ü: "ue", å: "aa", ø: "oe", đ: "dj" };

// How a text may be typed: without capitals, accents, spaces or punctuation, and Müller as Mueller too.
function spellings(text) {
  const lower = text.normalize("NFKC").toLowerCase();
  const swap = (word, letters) => word.replace(/[^\0-\x7f]/g, (letter) => letters[letter] ?? letter);
  return [lower, swap(lower, SPELT_OUT)].map((word) => swap(word.normalize("NFD"), LETTERS).replace(/[^\p{L}\p{N}]/gu, ""));
}

const known = []; // by each student's number
const namesOf = (index) =>
  (known[index] ??= data.students[index].names.flatMap((name) => [name, name.split(" ").reverse().join(" ")]).flatMap(spellings).join(" "));

// Every word must be in a name, an id or an address, in any order. If that finds nobody, the notes are searched.
function found(search) {
  const words = search.split(/[\s,;]+/).map((word) => spellings(word.replace(/^0+(?=\d{3})/, ""))).filter(([plain]) => plain);
  const byName = order.filter((index) => words.every((forms) => forms.some((form) => namesOf(index).includes(form))));
  const phrase = search.trim().toLowerCase();
  return new Set(byName.length ? byName : order.filter((index) => rows[index].lastElementChild.textContent.toLowerCase().includes(phrase)));
}

function filter() {
  const matches = found(view.search);
  const group = view.group && new Set(view.group);
  rows.forEach((row, index) => (row.hidden = Boolean(group && !group.has(index)) || !matches.has(index)));
  const count = visible().length;
  byId("shown").textContent = count < order.length ? `${count} of ${order.length}` : "";
  byId("everyone").hidden = !group;
}

function sort() {
  const { column, sign } = view;
  for (const header of headers) header.removeAttribute("aria-sort");
  headers[column]?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  order = [...unsorted];
  if (headers[column]) {
    const isNumeric = headers[column].classList.contains("n");
    const values = rows.map((row) => (isNumeric ? parseFloat : String)(row.cells[column].textContent.trim()));
    const compare = isNumeric ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
    const lacks = (index) => values[index] === "" || Number.isNaN(values[index]); // those come last either way
    order.sort((a, b) => lacks(a) - lacks(b) || sign * compare(values[a], values[b]) || 0);
  }
  body.replaceChildren();
  for (const index of order) body.append(rows[index]);
}

// The history

function remember() {
  const { scrollTop, scrollLeft } = table.parentElement;
  history.replaceState({ ...history.state, view, open: folds.map((fold) => fold.open), scrollTop, scrollLeft }, "");
}

function restore() {
  const state = history.state;
  if (state?.view) {
    const before = view;
    view = state.view;
    if (view.column !== before.column || view.sign !== before.sign) sort();
    if (state.open.length === folds.length) folds.forEach((fold, n) => (fold.open = state.open[n]));
  }
  byId("search").value = view.search;
  filter();
  if (state?.view) table.parentElement.scrollTo(state.scrollLeft, state.scrollTop);
  remember();
  showStudent();
}

function change(changes) {
  view = { ...view, ...changes };
  if ("column" in changes) sort();
  filter();
  remember();
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const link = target.closest("a");
  const header = target.closest("#students th");
  const cell = target.closest("#students td:not(.remark)");
  if (link?.getAttribute("href").startsWith("#student-")) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openStudent(link.hash);
  } else if (link) {
    remember();
  } else if (header) {
    change({ column: header.cellIndex, sign: header.getAttribute("aria-sort") === "ascending" ? -1 : 1 });
  } else if (cell) {
    openStudent(`#student-${cell.parentElement.dataset.number}/${encodeURIComponent(headers[cell.cellIndex].textContent)}`);
  } else if (target.dataset.rows || target.id === "everyone") {
    remember();
    history.pushState(null, "", "#students");
    byId("search").value = "";
    change({ search: "", group: target.dataset.rows?.split(",").map(Number) ?? null });
    byId("students").scrollIntoView();
  }
});
for (const fold of folds) {
  fold.addEventListener("toggle", () => {
    centreMarkedLine(fold.querySelector(":scope > .sample .listing"));
    if (history.state?.open && history.state.open[folds.indexOf(fold)] !== fold.open) remember();
  });
}
new ResizeObserver(() => table.style.setProperty("--id-width", `${headers[0].getBoundingClientRect().width}px`)).observe(headers[0]);
byId("search").addEventListener("input", (event) => change({ search: event.target.value }));
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
byId("close").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => !dialog.open && data.students[opened().index] && closeStudent());
addEventListener("popstate", restore);
restore();
