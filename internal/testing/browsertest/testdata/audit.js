// Shows a page in this document and runs axe-core on it. Each audit returns one line for each fault.

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const details of page.querySelectorAll("main details")) details.open = true;
  for (const row of repeatedRows(page)) row.remove();
  document.title = page.title;
  document.body.replaceWith(page.body);
  const dialog = document.querySelector("dialog[open]");
  dialog?.close();
  dialog?.showModal();
}

// Most of a long list's time would go on rows that differ only in their words.
// Two of each shape are spared, so that neighbours are still measured.
function repeatedRows(page) {
  const shapeOf = (row) => [row, ...row.querySelectorAll("*")].map((part) => part.tagName + part.classList + !part.textContent).join();
  return [...page.querySelectorAll("main :is(ul, ol, tbody)")].flatMap((list) =>
    [...Map.groupBy(list.children, shapeOf).values()].flatMap((rows) => rows.slice(2)),
  );
}

// An open menu lies over the page on purpose, so what is beneath it or at its edge is not too small for that.
function liesUnderAMenu(element) {
  const [box, reach] = [element.getBoundingClientRect(), 12];
  return [...document.querySelectorAll("main .menu[open] > .menu-panel")].some((panel) => {
    const { left, right, top, bottom } = panel.getBoundingClientRect();
    return !panel.contains(element) && box.left < right + reach && box.right > left - reach && box.top < bottom + reach && box.bottom > top - reach;
  });
}

async function audit(html, options) {
  show(html);
  const { violations } = await axe.run({ ...options, resultTypes: ["violations"], preload: false });
  const faults = violations.flatMap(({ id, nodes }) =>
    nodes
      .filter((node) => id !== "target-size" || !liesUnderAMenu(document.querySelector(node.target)))
      .map((node) => `${id} at ${node.target}: ${node.failureSummary}`),
  );
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");
  return faults;
}

// These are axe-core's default rules, and WCAG 2.2's, which it leaves off.
function auditAll(html) {
  return audit(html, { rules: { "target-size": { enabled: true } } });
}

function auditLooks(html) {
  return audit(html, { runOnly: ["color-contrast", "link-in-text-block", "target-size", "scrollable-region-focusable"] });
}
