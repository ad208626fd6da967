// Live pages. Regions are compared as the server sent them, not as the reader left them.

const regions = (root) => all("[data-region][id]", root);
const served = new Map(regions(document).map((region) => [region.id, region.outerHTML]));
const stamp = document.querySelector("[name=stamp]")?.value;
const focusable = "a[href], button, summary";

function isBeingEdited(region) {
  const typed = all("textarea, input[type=text]", region).some((field) => field.value !== field.defaultValue);
  return typed || region.querySelector("[data-draft]") || (region.contains(document.activeElement) && isField(document.activeElement));
}

function replaceRegion(region, fresh) {
  const wasOpen = new Set(all("details[id][open]", region).map((details) => details.id));
  for (const details of all("details[id]", fresh)) details.open ||= wasOpen.has(details.id);
  const focused = region.contains(document.activeElement) && document.activeElement;
  region.replaceWith(fresh);
  // Focus returns only to the same control, never to whatever took its place.
  const isSame = (control) => control.textContent === focused.textContent && control.href === focused.href;
  if (focused) all(focusable, fresh).find(isSame)?.focus({ preventScroll: true });
}

// refresh returns the newest page that is fully shown, which says whether to go on.
async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Live-Refresh": "1" } });
  if (response.status >= 500) return document;
  if (!response.ok || response.redirected) return null;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // A page keeps its stamp, so that a second click is known for one even if the form was replaced in between.
  for (const input of all("[name=stamp]", page)) input.value = stamp;
  let shown = page;
  for (const fresh of regions(page)) {
    const region = document.getElementById(fresh.id);
    if (!region || served.get(fresh.id) === fresh.outerHTML) continue;
    if (isBeingEdited(region)) {
      shown = document;
      continue;
    }
    served.set(fresh.id, fresh.outerHTML);
    replaceRegion(region, fresh.cloneNode(true));
    if (fresh.dataset.outdatesFlash) document.getElementById("flash")?.remove();
  }
  return shown;
}

function keepLive(page, lastSeconds) {
  const marker = page?.querySelector("[data-live]");
  const seconds = marker ? Number(marker.dataset.live) || 5 : page === document && lastSeconds;
  if (!seconds) return;
  setTimeout(async () => {
    keepLive(document.hidden ? document : await refresh().catch(() => document), seconds);
  }, seconds * 1000);
}

keepLive(document);
