// Attachments: a pasted file is chosen, and one that is too large is refused before it is sent.

for (const input of all(".attach")) {
  const [status, remove] = input.form.querySelector(".chosen-file").children;
  const show = () => {
    const [file] = input.files;
    const tooLarge = file?.size > input.dataset.most;
    status.className = tooLarge ? "field-error" : "";
    status.textContent = file ? `${file.name} ${tooLarge ? input.dataset.tooLarge + ", so it will not" : "will"} be attached.` : "";
    if (tooLarge) input.value = "";
    remove.hidden = !input.value;
  };
  input.addEventListener("change", show);
  addEventListener("pageshow", show);
  remove.addEventListener("click", () => {
    input.value = "";
    input.focus();
    show();
  });
  input.form.addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Spreadsheets copy a picture of their cells along with the text.
    if (!files.length || types.includes("text/plain")) return;
    event.preventDefault();
    const one = new DataTransfer();
    one.items.add(files[0]);
    input.files = one.files;
    show();
  });
}

// Mentions: after an @, the arrow keys choose a colleague, and Enter or Tab writes the name.

for (const box of all("[data-colleagues]")) {
  const list = Object.assign(document.createElement("div"), { id: "colleagues", className: "menu-panel", role: "listbox", ariaLabel: "Colleagues", hidden: true });
  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const typed = () => box.value.slice(0, box.selectionStart).match(/(?<![\p{L}\p{N}/])@(\p{L}[^@\n]*|)$/u)?.[1];
  let colleagues, offered = [], current;
  box.after(list);
  box.ariaAutoComplete = "list";
  box.setAttribute("aria-controls", list.id);

  const offer = (people, index = 0) => {
    [offered, current, list.hidden] = [people, index, !people.length];
    list.replaceChildren(...people.map((person, i) => Object.assign(document.createElement("div"), {
      id: `colleague-${i}`, role: "option", ariaSelected: i === index, textContent: person.name + (person.away ? " (away)" : ""), onclick: () => write(person),
    })));
    box.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  };
  const write = (person) => {
    if (typed() !== undefined) box.setRangeText(`${person.handle} `, box.selectionStart - typed().length, box.selectionStart, "end");
    offer([]);
  };

  box.addEventListener("input", async () => {
    if (typed() !== undefined) colleagues ??= fetch(box.dataset.colleagues).then((answer) => answer.json()).catch(() => (colleagues = null));
    const people = (await colleagues) ?? [];
    const start = document.activeElement === box ? typed() : undefined;
    offer(people.filter((person) => start !== undefined && fold(` ${person.name}`).includes(` ${fold(start)}`)).slice(0, 8));
  });
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: offered.length - 1 }[event.key];
    if (list.hidden || event.isComposing) return;
    if (step !== undefined) offer(offered, (current + step) % offered.length);
    else if (event.key === "Enter" || (event.key === "Tab" && !event.shiftKey)) write(offered[current]);
    else if (event.key === "Escape") offer([]);
    else return;
    event.preventDefault();
  });
  box.addEventListener("blur", () => offer([]));
  list.addEventListener("mousedown", (event) => event.preventDefault());
}
