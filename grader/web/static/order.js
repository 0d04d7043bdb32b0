// Lines to put in order. Each can be moved with its buttons, or dragged. Only those in use are sent.

function settle(line) {
  const board = line.closest(".order");
  const used = line.parentElement.matches(".used");
  line.querySelector("input").disabled = !used;
  line.closest("form").dispatchEvent(new Event("input", { bubbles: true }));
  const place = [...line.parentElement.children].indexOf(line) + 1;
  const words = used ? board.dataset.used.replace("#", place) : board.dataset.unused;
  board.querySelector("[role=status]").textContent = `${line.querySelector("code").textContent.trim()}: ${words}`;
}

document.addEventListener("click", ({ target }) => {
  const line = target.closest(".order li");
  if (!line) return;
  const [used, unused] = [".used", ".unused"].map((name) => line.closest(".order").querySelector(name));
  const move = line.parentElement === unused ? "use" : target.closest("[data-move]")?.dataset.move;
  if (!move) return;
  const neighbour = line.nextElementSibling ?? line.previousElementSibling;
  if (move === "use") used.append(line);
  if (move === "drop") unused.append(line);
  if (move === "up") line.previousElementSibling?.before(line);
  if (move === "down") line.nextElementSibling?.after(line);
  // Moving an element loses the focus. It goes to where the next key press is most likely wanted.
  const next = { use: neighbour?.querySelector("[data-move=use]") ?? line.closest("form").querySelector("[type=submit]") };
  (next[move] ?? line.querySelector(`[data-move=${move === "drop" ? "use" : move}]`)).focus({ preventScroll: true });
  settle(line);
});

let dragged = null;

document.addEventListener("dragstart", (event) => {
  dragged = event.target.closest?.(".order li");
  dragged?.classList.add("dragged");
  if (dragged) event.dataTransfer.setData("text/plain", dragged.querySelector("code").textContent);
});

for (const type of ["dragover", "drop"]) {
  document.addEventListener(type, (event) => {
    const list = event.target.closest?.(".order .used, .order .unused");
    if (!dragged || list?.closest(".order") !== dragged.closest(".order")) return;
    event.preventDefault();
    // Within its own list a line follows the pointer. Entering the other would shift the page under it.
    if (type === "dragover" && list !== dragged.parentElement) return;
    const middle = (line) => line.getBoundingClientRect().top + line.offsetHeight / 2;
    const below = [...list.children].find((line) => line !== dragged && middle(line) > event.clientY);
    list.insertBefore(dragged, below ?? null);
  });
}

document.addEventListener("dragend", () => {
  dragged?.classList.remove("dragged");
  if (dragged) settle(dragged);
  dragged = null;
});
