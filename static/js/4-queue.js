// The queue's selection. Unticking a row narrows "all matching" to the rows that stay ticked.

function showSelection(changed) {
  const everything = document.querySelector(".selection [name=all]");
  if (!everything) return;
  const boxes = all(".selection [name=op]");
  if (changed === everything) for (const box of boxes) box.checked = everything.checked;
  else if (changed) everything.checked = false;
  const ticked = boxes.filter((box) => box.checked).length;
  everything.indeterminate = ticked > 0 && !everything.checked;
  document.getElementById("selection-count").textContent = everything.checked ? "All selected" : `${ticked} selected`;
}

// Going back restores the ticks without a change event.
addEventListener("pageshow", () => showSelection());

// A live queue changes its rows where they stand. What would move them waits behind the pill until the reader asks.

const news = document.getElementById("queue-news");
const queueRows = (root) => all("#queue tr[id]", root);
let newestQueue;

function updateRow(row, fresh) {
  row.toggleAttribute("data-left", fresh.hasAttribute("data-left"));
  const link = row.querySelector("[data-row]");
  const freshLink = fresh.querySelector("[data-row]");
  // The first cell holds the tick and the focus, so only its words change. Its link keeps the row's place in the list.
  for (const [part, freshPart] of [[link, freshLink], [link.nextElementSibling, freshLink.nextElementSibling], ...all("td", row).map((cell, index) => [cell, fresh.cells[index + 1]])]) {
    if (part.innerHTML !== freshPart.innerHTML) part.replaceChildren(...freshPart.cloneNode(true).childNodes);
  }
}

function tellNews(text) {
  if (text && text !== news.textContent) document.getElementById("announcer").textContent = text;
  news.textContent = text;
  news.hidden = !text;
}

function followQueue(page) {
  newestQueue = page.getElementById("queue");
  const shown = queueRows(document);
  const listed = queueRows(page);
  if (!shown.length && listed.length) return showNewestQueue();
  for (const row of shown) {
    const fresh = page.getElementById(row.id);
    if (fresh) updateRow(row, fresh);
  }
  const order = (root) => all("#queue tbody tr", root).map((row) => row.id || row.textContent).join();
  const added = listed.filter((row) => !document.getElementById(row.id)).length;
  const left = all("#queue [data-left]").length;
  // On a full page, rows come up from the next one as others leave.
  const arrived = page.querySelector("#queue [rel=next]") || document.querySelector("#queue [rel=next]") ? added - left : added;
  tellNews(arrived > 0 ? `${arrived} new · show` : left ? `${left} left · tidy up` : order(page) !== order(document) ? "New order · show" : "");
}

function showNewestQueue() {
  const before = new Set(queueRows(document).map((row) => row.id));
  const ticked = new Set(all(".selection [name=op]:checked").map((box) => box.value));
  document.getElementById("queue").replaceWith(newestQueue.cloneNode(true));
  // A row that the reader has not seen is never ticked for them.
  for (const box of all(".selection [name=op]")) box.checked = ticked.has(box.value);
  for (const row of queueRows(document)) row.classList.toggle("is-new", !before.has(row.id));
  showSelection();
  tellNews("");
}

news?.addEventListener("click", (event) => {
  if (!newestQueue) return;
  event.preventDefault();
  showNewestQueue();
  (document.querySelector(".is-new [data-row]") ?? document.querySelector("[data-row]") ?? document.getElementById("main")).focus();
});

// A list that has stopped keeping up must not pass for a quiet one. The pill is then a plain link.
function loseQueue() {
  newestQueue = null;
  if (news) tellNews("Not up to date · reload");
}
