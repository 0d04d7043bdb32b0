// The server words everything. This sends what the student does, and swaps in the parts that come back.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

function announce(words) {
  const region = document.querySelector("[data-announcer]");
  region.replaceChildren(Object.assign(document.createElement("p"), { textContent: words }));
}

const parse = (innerHTML) => Object.assign(document.createElement("template"), { innerHTML }).content;

// With `fields` it is a POST. A refusal means that another folder's site has taken this port.
async function ask(address, fields, signal) {
  const banner = document.querySelector("[data-offline]");
  const sent = fields && { method: "POST", body: new URLSearchParams(fields) };
  try {
    const response = await fetch(new URL(address, import.meta.resolve("../")), { ...sent, signal });
    const text = await response.text();
    banner.hidden = response.status !== 403;
    return banner.hidden ? { ok: response.ok, text } : null;
  } catch {
    if (!signal?.aborted) banner.hidden = false;
    return null;
  }
}

// Cards whose fields hold something that has not been sent.
const edited = new WeakSet();

// Each `data-part` of a reply replaces the nearest part of that name: the card's, or its quiz's.
function swap(card, html, { quiet = false } = {}) {
  const reply = parse(html);
  const words = all("[data-say]", reply).map((said) => said.textContent);
  const focused = document.activeElement;
  for (const part of all("[data-part]", reply)) {
    const selector = `[data-part="${part.dataset.part}"]`;
    const old = card.querySelector(selector) ?? card.closest(".quiz")?.querySelector(selector);
    if (part.dataset.part === "answer" && edited.has(card)) continue;
    if (old?.querySelector("details[open]")) part.querySelector("details")?.setAttribute("open", "");
    if (old && !old.isEqualNode(part)) old.replaceWith(part);
  }
  if (edited.has(card)) markStale(card);
  if (!focused.isConnected) (card.querySelector("[data-focus]") ?? card).focus({ preventScroll: true });
  for (const taken of all("[data-focus]", card)) taken.removeAttribute("data-focus");
  if (words.length && !quiet) announce(words.join(" "));
  for (const marked of all(".own-code .marked", card)) {
    const frame = marked.parentElement;
    frame.scrollTop += marked.getBoundingClientRect().top - frame.getBoundingClientRect().top - frame.clientHeight / 2;
  }
}

// A verdict must not seem to be about an answer that has since been changed.
function markStale(card) {
  edited.add(card);
  card.querySelector('[data-part="feedback"]')?.classList.add("stale");
}

function address(card, action) {
  const { id: quiz, drawn } = card.closest(".quiz")?.dataset ?? {};
  const facts = Object.entries({ quiz, drawn, shown: card.dataset.shown });
  return `exercises/${encodeURIComponent(card.dataset.id)}/${action}?${new URLSearchParams(facts.filter(([, known]) => known))}`;
}

// Of two replies that cross on the way, the one that was asked for last counts.
const turns = new WeakMap();

// The count of what is done takes a while in a long course, so a verdict does not wait for it.
async function showStatus() {
  const turn = {};
  turns.set(document, turn);
  const reply = await ask(document.querySelector('[data-part="overview"]') ? "./" : "status");
  if (!reply?.ok || turns.get(document) !== turn) return;
  for (const part of all('[data-part]:not([data-part="problem"])', parse(reply.text))) {
    const old = document.querySelector(`[data-part="${part.dataset.part}"]`);
    if (old && !old.isEqualNode(part)) old.replaceWith(part);
  }
}

async function act(card, action, body = {}, options = {}) {
  const turn = {};
  if (action !== "hint") turns.set(card, turn);
  const reply = await ask(address(card, action), body);
  if (action !== "hint" && turns.get(card) !== turn) return;
  if (reply?.ok && action === "answer") edited.delete(card);
  if (reply) swap(card, reply.text, options);
  if (reply && !options.quiet && ["answer", "feedback"].includes(action)) showStatus();
  if (reply?.ok && action !== "hint" && card.querySelector("[data-searching]")) act(card, "search", {}, options);
  return reply;
}

async function busy(card, work) {
  card.setAttribute("aria-busy", true);
  const reply = await work;
  card.removeAttribute("aria-busy");
  return reply;
}

// Fills an exercise's or a quiz's place anew. What is typed stays, where the question is the same.
async function redraw(slot) {
  const reply = await ask(slot.dataset.slot);
  const fresh = reply?.ok && parse(reply.text).querySelector("[data-slot]");
  if (!fresh || fresh.textContent === slot.textContent) return;
  const focused = document.activeElement;
  const hadFocus = slot.contains(focused);
  const place = all(".card", slot).findIndex((card) => card.contains(focused));
  for (const card of all(".card[data-shown]", fresh)) {
    const same = slot.querySelector(`[data-shown="${card.dataset.shown}"]`);
    if (!edited.has(same)) continue;
    card.querySelector('[data-part="answer"]').replaceWith(same.querySelector('[data-part="answer"]'));
    markStale(card);
  }
  slot.replaceChildren(...fresh.childNodes);
  if (hadFocus) (focused.isConnected ? focused : all(".card", slot).at(place) ?? slot.querySelector(".card")).focus();
  wake();
}

// Answers, hints and the student's id

const actions = {
  async answer(card, form) {
    await busy(card, act(card, "answer", new FormData(form)));
    card.querySelector(".notice, .verdict")?.scrollIntoView({ block: "nearest" });
  },
  async student(card, form) {
    const reply = await ask("student", new FormData(form));
    if (reply) swap(card, reply.ok ? '<div data-part="problem"></div>' : reply.text);
    if (!reply?.ok) return;
    announce(form.dataset.saved);
    await catchUp();
  },
  redraw: (_, form) => redraw(form.closest("[data-slot]")),
};

const sending = new WeakSet();

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.action) return; // a figure's own form
  event.preventDefault();
  const [card, action] = [form.closest(".card"), form.dataset.action];
  // An answer may be sent again while an endless loop runs, and then the later one counts.
  if (sending.has(form) && action !== "answer") return;
  sending.add(form);
  await (actions[action]?.(card, form) ?? act(card, action));
  sending.delete(form);
});

// The first click of a double click moves things, so the second would land on the next line or the next hint.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("[data-action] button, .order li")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
  // Up and down pick a line of code. Left and right would do the same, and are needed to read a long one.
  const [code, way] = [event.target.closest(".pick"), { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
  if (!code || !way || event.altKey || event.metaKey) return;
  event.preventDefault();
  code.scrollLeft += 40 * way;
});

document.addEventListener("input", ({ target }) => {
  if (target.closest('[data-action="answer"]')) markStale(target.closest(".card"));
});

// On Back, a browser would restore a figure's controls without telling its script.
for (const control of all(".illustration :is(input, select, textarea)")) control.autocomplete = "off";

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  await navigator.clipboard.writeText(button.dataset.copy);
  button.classList.add("copied");
  announce(button.dataset.copied);
  await pause(2);
  button.classList.remove("copied");
});

// Code: feedback at each save

const watched = () => all(".card:has([data-stamp])");
const stamp = (card) => card.querySelector("[data-stamp]").dataset.stamp;
const refresh = (card, options) => busy(card, act(card, "feedback", {}, options));

let waiting = new AbortController();
const wake = () => waiting.abort();
document.addEventListener("visibilitychange", wake);

// A hidden tab does not watch, since a browser opens only six connections to one site.
async function watchSaves() {
  for (const card of watched()) await refresh(card, { quiet: true });
  if (watched().length) showStatus();
  for (;;) {
    const { signal } = (waiting = new AbortController());
    if (document.hidden || !watched().length) {
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      continue;
    }
    const reply = await ask("saves", watched().map((card) => [card.dataset.id, stamp(card)]), signal);
    const ids = reply?.ok ? JSON.parse(reply.text) : [];
    let failed = !reply?.ok && !signal.aborted;
    for (const card of watched()) if (ids.includes(card.dataset.id) && !(await refresh(card))?.ok) failed = true;
    if (failed) await pause(1); // asking again at once would not help
  }
}

// All else that can change under an open page: the course, the student id, the stored answers, the server

let pageStamp = "";

async function catchUp() {
  const cards = all(".card:has([data-card-stamp])");
  const blocked = all("[data-slot]:not(:has(.card[data-id]))");
  const quizzes = all(".quiz[data-drawn]");
  const ids = [...[...cards, ...quizzes].map(({ dataset }) => dataset.id), ...blocked.map((slot) => slot.dataset.holds)];
  const reply = await ask("changes", [["page", pageStamp], ...ids.map((id) => ["id", id])]);
  const now = reply?.ok && JSON.parse(reply.text);
  if (!now?.cards) return;
  pageStamp = now.page;
  for (const slot of blocked) await redraw(slot);
  for (const quiz of quizzes) {
    const { id, drawn, latest = drawn } = quiz.dataset;
    if (latest !== now.cards[id]) for (const { dataset } of all("[data-card-stamp]", quiz)) dataset.cardStamp = "other";
    quiz.dataset.latest = now.cards[id];
  }
  for (const card of cards) {
    const { dataset } = card.querySelector("[data-card-stamp]");
    if (dataset.cardStamp === now.cards[card.dataset.id]) continue;
    if (card.ariaBusy || !(await refresh(card))) pageStamp = ""; // its turn comes again
    else dataset.cardStamp = now.cards[card.dataset.id]; // where the reply was a notice, which has no stamp
    wake();
  }
  await showStatus();
}

async function watchChanges() {
  for (;;) {
    await pause(1.5);
    if (!document.hidden) await catchUp();
  }
}

watchSaves();
watchChanges();

// The list of a lesson's sections follows the reader.

const sections = all(".contents a").map((link) => [link, document.getElementById(decodeURIComponent(link.hash.slice(1)))]);

function markSection() {
  const current = sections.findLast(([, heading]) => heading.getBoundingClientRect().top < innerHeight / 3);
  for (const [link] of sections) link.ariaCurrent = link === current?.[0] ? "location" : null;
}

addEventListener("scroll", markSection, { passive: true });
markSection();
