// Clicks and changes are handled on the document, so replaced regions keep working.

function closeMenus(except) {
  for (const menu of all("details.menu[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}

async function copy(button) {
  const source = document.querySelector(button.dataset.copy);
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers offer no clipboard over plain http.
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: copy it now";
  }
  document.getElementById("announcer").textContent = button.textContent;
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest("details.menu"));
  if (target.closest("[data-shortcuts]")) shortcuts.showModal();
  const button = target.closest("[data-copy]");
  if (button) copy(button);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".selection [type=checkbox]")) showSelection(target);
});

// Such a link changes one part of the page, so nothing that was typed elsewhere is lost.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-replaces]");
  if (!link) return;
  event.preventDefault();
  try {
    const response = await fetch(link.href, { headers: { "X-Live-Refresh": "1" } });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(link.dataset.replaces);
    document.getElementById(fresh.id).replaceWith(fresh);
    document.getElementById(link.id).focus();
  } catch {
    location = link.href;
  }
});
