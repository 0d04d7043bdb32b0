// Keys, saving and undo. The server draws every page, and says "Saved" only once a mark is on the disk.
"use strict";

const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const here = () => location.pathname + location.search;
const undos = () => JSON.parse(sessionStorage.getItem("undo") ?? "[]");
let busy = false;
let typed = null; // the digit that has just given a mark, in case a decimal point follows
let line = null; // the line that a comment will be about

function say(text, bad = false) {
  $("#said").textContent = text;
  $("#said").classList.toggle("bad", bad);
}

// A key that comes while the page changes is dropped: it would mark work that nobody has seen.
async function alone(task) {
  if (busy) return;
  busy = true;
  document.body.setAttribute("aria-busy", "true");
  try {
    return await task();
  } catch (error) {
    say(error instanceof TypeError ? "The site does not answer. Start grade mark again." : error.message, true);
  } finally {
    busy = false;
    document.body.removeAttribute("aria-busy");
  }
}

async function show(url) {
  const reply = await fetch(url);
  const text = await reply.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!page.querySelector("main")) throw new Error(text);
  const stays = new URL(reply.url).pathname === $("main").dataset.path;
  const [top, kept] = [scrollY, line && place(line)];
  const isSameItem = new URL(".", reply.url).pathname === new URL(".", location.origin + $("main").dataset.path).pathname;
  const cell = isSameItem && cellInView();
  if (reply.url !== location.href) history.pushState(null, "", reply.url);
  for (const { dataset } of all("details[data-name][open]")) {
    page.querySelector(`details[data-name="${dataset.name}"]`)?.setAttribute("open", "");
  }
  document.title = page.title;
  $("header").replaceWith(page.querySelector("header"));
  $("main").replaceWith(page.querySelector("main"));
  arrive();
  if (stays && kept) choose(lineAt(kept));
  scrollTo(0, stays ? top : 0);
  if (!stays) all("#work .piece").find((piece) => piece.dataset.piece === cell)?.scrollIntoView();
}

// In a long notebook the question is at about the same cell for everybody, so the next one opens there.
function cellInView() {
  const pieces = all("#work .piece");
  const first = pieces.findIndex((piece) => piece.getBoundingClientRect().bottom > 2 * $("header").offsetHeight);
  return first > 0 && pieces[first].dataset.piece;
}

function arrive() {
  $("main").dataset.path = location.pathname;
  $("main").focus({ preventScroll: true });
  line = null;
  $("#undo").disabled = !undos().length;
  const draft = $("#comment") && JSON.parse(localStorage.getItem(draftKey()));
  if (draft) {
    $("#comment").value = draft.comment;
    choose(lineAt(draft));
  }
  if ($("[data-retry]")) setTimeout(() => $("[data-retry]") && alone(() => show(here())), 2000);
}

async function post(url, fields) {
  const reply = await fetch(url, { method: "POST", body: new URLSearchParams(fields) }).catch(() => {
    throw new Error("Not saved: the site does not answer. Start grade mark again.");
  });
  if (reply.ok) return reply.json();
  throw Object.assign(new Error(`Not saved: ${await reply.text()}`), { status: reply.status });
}

function act(fields) {
  return alone(async () => {
    const from = here();
    const takesDraft = ["mark", "keep", "comment"].includes(fields.does);
    const sent = { seen: $("#panel").dataset.seen, ...(takesDraft && draft()), ...fields };
    say("Saving…");
    const done = await post(from, sent).catch(async (error) => {
      if (error.status === 409) await show(from);
      throw error;
    });
    const last = { ticket: done.ticket, from, draft: takesDraft && [draftKey(), localStorage.getItem(draftKey())] };
    sessionStorage.setItem("undo", JSON.stringify([...undos(), last].slice(-500)));
    if (takesDraft) localStorage.removeItem(draftKey());
    if (takesDraft) line = null;
    await show(done.url).finally(() => say(done.said));
    return true;
  });
}

function undo() {
  return alone(async () => {
    const last = undos().at(-1);
    if (!last) return say("There is nothing to undo.");
    const drop = () => sessionStorage.setItem("undo", JSON.stringify(undos().slice(0, -1)));
    const done = await post(document.body.dataset.undo, { ticket: last.ticket }).catch((error) => {
      if (error.status === 409) drop();
      throw error;
    });
    drop();
    if (last.draft?.[1]) localStorage.setItem(...last.draft);
    await show(last.from).finally(() => say(done.said));
    return true;
  });
}

// Comments. One that is half written stays in the browser until it is saved.

const draftKey = () => `draft/${location.pathname.split("/").slice(2).join("/")}`;
const draft = () => ({ comment: $("#comment").value, ...(line && place(line)) });
const place = (row) => ({ piece: all("#work .piece").indexOf(row.closest(".piece")), line: row.dataset.line });
const lineAt = (at) => all("#work .piece")[at.piece]?.querySelector(`[data-line="${Number(at.line)}"]`);

function keepDraft() {
  if ($("#comment").value) localStorage.setItem(draftKey(), JSON.stringify(draft()));
  else localStorage.removeItem(draftKey());
}

function choose(row) {
  line?.classList.remove("chosen");
  line = row ?? null;
  line?.classList.add("chosen");
  $("#about").textContent = line ? `${line.closest(".piece").dataset.piece}, line ${line.dataset.line}` : "this item";
  keepDraft();
}

function moveLine(step) {
  const rows = all("#work [data-line]");
  const inView = rows.findIndex((row) => row.getBoundingClientRect().top >= $("header").offsetHeight);
  choose(line ? (rows[rows.indexOf(line) + step] ?? line) : rows.at(inView));
  line?.scrollIntoView({ block: "nearest" });
}

function filterReusable() {
  const words = $("#comment").value.toLowerCase().split(/\s+/);
  for (const each of all("#reusable button")) {
    each.hidden = !words.every((word) => each.textContent.toLowerCase().includes(word));
  }
}

function moveInReusable(from, step) {
  const stops = [$("#comment"), ...all("#reusable button:not([hidden])")];
  stops[stops.indexOf(from) + step]?.focus();
}

// Keys

function typePoints(start) {
  $("#points").focus();
  $("#points").value = start;
}

// Typing 1.5 must not give 1 to this work and 5 to the next. The 1 is undone, and the number goes in the box.
function continuesNumber(key) {
  if (typed?.isDecimal) typed.text += /^\d$/.test(key) ? key : "";
  else if (/^[.,]$/.test(key) && performance.now() - typed?.time < 2000) {
    Object.assign(typed, { isDecimal: true, text: typed.text + key });
    typed.saved.then(async (isSaved) => {
      if (isSaved && (await undo())) typePoints(typed.text);
      typed = null;
    });
  } else return (typed = null);
  return true;
}

function onKeyInComment(event) {
  const { key, target } = event;
  const atEnd = target.id !== "comment" || target.selectionStart === target.value.length;
  if (key === "Enter" && target.id === "comment" && !event.shiftKey) $("#commenting").requestSubmit();
  else if (key === "ArrowDown" && atEnd) moveInReusable(target, 1);
  else if (key === "ArrowUp" && target.id !== "comment") moveInReusable(target, -1);
  else return;
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (continuesNumber(key)) return event.preventDefault();
  if (key === "Escape") {
    if (target === $("main") && line) choose(null);
    return $("main").focus({ preventScroll: true });
  }
  if (target.closest("#commenting")) return onKeyInComment(event);
  if (target.closest("input, select") || (key === "Enter" && target.closest("a, button, summary"))) return;
  if (key.startsWith("Arrow") && target.scrollWidth > target.clientWidth && target.closest(".piece")) return;
  const control = all("[data-key]").find((each) => each.dataset.key.split(" ").includes(key));
  if ($("#panel") && (key === "j" || key === "k")) moveLine(key === "j" ? 1 : -1);
  else if (event.repeat && !key.startsWith("Arrow")) return; // a key that is held down marks once
  else if (control?.dataset.points === key && !busy) {
    typed = { text: key, time: performance.now(), saved: act({ does: "mark", points: key }) };
  } else if (control) control.click();
  else if ($("#panel") && /^[\d.,]$/.test(key) && !busy) typePoints(key);
  else return;
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const [link, button, row] = ["a[href]", "button[data-does]", "#work [data-line]"].map((s) => target.closest(s));
  if (target.closest("#undo")) undo();
  else if (button) act({ ...button.dataset });
  else if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    alone(() => show(link.href).then(() => say("")));
  } else if (row && getSelection().isCollapsed) {
    choose(row === line ? null : row);
    if (line) $("#comment").focus({ preventScroll: true });
  }
});

document.addEventListener("submit", (event) => {
  if (event.target.id === "giving") act({ does: "mark", points: $("#points").value });
  else if (event.target.id !== "commenting") return;
  else if ($("#comment").value.trim()) act({ does: "comment" });
  event.preventDefault();
});

document.addEventListener("input", (event) => {
  if (event.target.id !== "comment") return;
  keepDraft();
  filterReusable();
});

// The page and its address must agree before a key can mark anything.
addEventListener("popstate", () => {
  busy = true;
  location.reload();
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
arrive();
