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
