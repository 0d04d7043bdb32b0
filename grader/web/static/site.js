// The server words everything. This sends what the student does, and swaps in the parts that come back.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

function announce(words) {
  const region = document.querySelector("[data-announcer]");
  region.replaceChildren(Object.assign(document.createElement("p"), { textContent: words }));
}

async function post(address, body, signal) {
  const banner = document.querySelector("[data-offline]");
  try {
    const response = await fetch(new URL(address, import.meta.resolve("../")), { method: "POST", body: new URLSearchParams(body), signal });
    const text = await response.text();
    banner.hidden = true;
    return { ok: response.ok, text };
  } catch {
    if (!signal?.aborted) banner.hidden = false;
    return null;
  }
}

// Each `data-part` of a reply replaces the nearest part of that name: the card's, its quiz's, or the page's.
function swap(card, html, { quiet = false } = {}) {
  const reply = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const words = all("[data-say]", reply).map((said) => said.textContent);
  const focused = document.activeElement;
  for (const part of all("[data-part]", reply)) {
    const selector = `[data-part="${part.dataset.part}"]`;
    const old = [card, card.closest(".quiz"), document].map((scope) => scope?.querySelector(selector)).find(Boolean);
    if (old?.querySelector("details[open]")) part.querySelector("details")?.setAttribute("open", "");
    if (old && !old.isEqualNode(part)) old.replaceWith(part);
  }
  if (!focused.isConnected) (card.querySelector("[data-focus]") ?? card).focus({ preventScroll: true });
  for (const taken of all("[data-focus]", card)) taken.removeAttribute("data-focus");
  if (words.length && !quiet) announce(words.join(" "));
  for (const marked of all(".own-code .marked", card)) {
    const frame = marked.parentElement;
    frame.scrollTop += marked.getBoundingClientRect().top - frame.getBoundingClientRect().top - frame.clientHeight / 2;
  }
}

function address(card, action) {
  const quiz = card.closest(".quiz")?.dataset.id;
  return `exercises/${encodeURIComponent(card.dataset.id)}/${action}?${new URLSearchParams(quiz && { quiz })}`;
}

// Of two replies that cross on the way, the one that was asked for last counts.
const turns = new WeakMap();

async function act(card, action, body, options) {
  const turn = {};
  if (action !== "hint") turns.set(card, turn);
  const reply = await post(address(card, action), body);
  if (action !== "hint" && turns.get(card) !== turn) return;
  if (reply) swap(card, reply.text, options);
  if (reply?.ok && action !== "hint" && card.querySelector("[data-searching]")) act(card, "search", {}, options);
  return reply;
}

async function busy(card, work) {
  card.setAttribute("aria-busy", true);
  const reply = await work;
  card.removeAttribute("aria-busy");
  return reply;
}

// Answers, hints and the student's id

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.action) return; // a figure's own form
  event.preventDefault();
  const card = form.closest(".card");
  const action = form.dataset.action;
  if (action === "student") {
    const reply = await post("student", new FormData(form));
    if (reply?.ok) location.reload();
    else if (reply) swap(card, reply.text);
  } else if (action === "answer") {
    await busy(card, act(card, action, new FormData(form)));
    card.querySelector(".notice, .verdict")?.scrollIntoView({ block: "nearest" });
  } else await act(card, action);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});

// A verdict must not seem to be about an answer that has since been changed.
document.addEventListener("input", ({ target }) => {
  target.closest(".card")?.querySelector('[data-part="feedback"]')?.classList.add("stale");
});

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

const watched = all('.card:has([data-part="file"])');
const stamp = (card) => card.querySelector("[data-stamp]").dataset.stamp;

async function refresh(card, options) {
  const reply = await busy(card, act(card, "feedback", {}, options));
  if (reply && !reply.ok) await pause(1); // asking again at once would not help
}

// A hidden tab does not watch, since a browser opens only six connections to one site.
async function watch() {
  for (const card of watched) await refresh(card, { quiet: true });
  for (;;) {
    const hidden = new AbortController();
    const changed = new Promise((resolve) => {
      document.addEventListener("visibilitychange", resolve, { signal: hidden.signal });
    }).then(() => hidden.abort());
    if (document.hidden) await changed;
    else {
      const reply = await post("saves", watched.map((card) => [card.dataset.id, stamp(card)]), hidden.signal);
      const ids = reply?.ok ? JSON.parse(reply.text) : [];
      for (const card of watched) if (ids.includes(card.dataset.id)) await refresh(card);
      if (!reply?.ok && !hidden.signal.aborted) await pause(1);
    }
    hidden.abort();
  }
}

if (watched.length) watch();

// The list of a lesson's sections follows the reader.

const sections = all(".contents a").map((link) => [link, document.getElementById(decodeURIComponent(link.hash.slice(1)))]);

function markSection() {
  const current = sections.findLast(([, heading]) => heading.getBoundingClientRect().top < innerHeight / 3);
  for (const [link] of sections) link.ariaCurrent = link === current?.[0] ? "location" : null;
}

addEventListener("scroll", markSection, { passive: true });
markSection();
