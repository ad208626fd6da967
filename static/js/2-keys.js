// Keyboard shortcuts. WCAG 2.1.4 asks that single keys can be turned off.

const shortcuts = document.getElementById("shortcuts");
const shortcutsEnabled = document.getElementById("shortcuts-enabled");

function moveFocus(step) {
  const rows = all("[data-row]");
  const current = rows.findIndex((row) => (row.closest("li, tr") ?? row).contains(document.activeElement));
  const next = rows[current < 0 ? 0 : current + step];
  next?.focus();
  return next;
}

function pressKey(key) {
  if (key === "j") return moveFocus(1);
  if (key === "k") return moveFocus(-1);
  if (key === "x") {
    const box = document.activeElement.closest("tr")?.querySelector("[name=op]");
    box?.click();
    return box;
  }
  if (key === "?") {
    shortcuts.showModal();
    return shortcuts;
  }
  if (key === "/") {
    const search = document.getElementById("search");
    search.focus();
    search.select();
    return search;
  }
  // Links only: a key may open a confirmation, but never submits a form.
  const link = all("a[href][data-key]").find((link) => link.dataset.key === key);
  link?.click();
  return link;
}

if (shortcuts) {
  shortcutsEnabled.checked = !document.cookie.split("; ").includes("shortcuts=off");
  shortcutsEnabled.addEventListener("change", () => {
    document.cookie = `shortcuts=off; path=/; max-age=${shortcutsEnabled.checked ? 0 : 31536000}; samesite=lax`;
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") closeMenus();
    if (event.ctrlKey || event.metaKey || event.altKey || isField(event.target)) return;
    if (shortcutsEnabled.checked && !shortcuts.open && pressKey(event.key)) event.preventDefault();
  });
}
