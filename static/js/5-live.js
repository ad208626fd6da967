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
  const rows = queueRows(document).map((row) => row.id.replace("operation-", ""));
  const response = await fetch(location.href, { headers: { "X-Live-Refresh": "1", "X-Live-Rows": rows.join(" ") } }).catch(() => null);
  if (!response?.ok || response.redirected) {
    loseQueue();
    return !response || response.status >= 500 ? document : null;
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // A page keeps its stamp, so that a second click is known for one even if the form was replaced in between.
  for (const input of all("[name=stamp]", page)) input.value = stamp;
  let shown = page;
  const queueTop = () => document.getElementById("queue")?.getBoundingClientRect().top ?? 0;
  const topBefore = queueTop();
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
  // A notice that comes or goes above the queue must not move its rows.
  if (queueTop() !== topBefore) scrollBy(0, queueTop() - topBefore);
  if (news) followQueue(page);
  return shown;
}

// It rests while the tab is hidden, and catches up as soon as that is seen again.
async function keepLive() {
  let seconds;
  for (let page = document; page; ) {
    const marker = page.querySelector("[data-live]");
    seconds = marker ? Number(marker.dataset.live) || 5 : page === document && seconds;
    if (!seconds) return;
    await new Promise((resume) => {
      document.onvisibilitychange = resume;
      if (!document.hidden) setTimeout(resume, seconds * 1000);
    });
    page = document.hidden ? document : await refresh().catch(() => document);
  }
}

keepLive();
