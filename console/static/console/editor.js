// Keeps a panel of checks current: as its form is typed in, and while the server has more to tell.
"use strict";

for (const panel of document.querySelectorAll("[data-checks]")) {
  const TYPING_MS = 200, AGAIN_MS = 1500;
  const form = panel.closest("form");
  const body = panel.querySelector("[data-checks-body]");
  const status = panel.querySelector("[data-checks-status]");
  const failure = panel.querySelector("[data-checks-failure]");
  let timer, shown, edits = 0, asking = false;

  const later = (ms) => {
    clearTimeout(timer);
    timer = setTimeout(ask, ms);
  };
  const isUnfinished = () => body.querySelector("[data-ask-again]");

  const show = (html) => {
    const fresh = document.createElement("template");
    fresh.innerHTML = html;
    // Redrawing the same would only take away the focus and the selection.
    if (fresh.content.textContent === shown) return;
    shown = fresh.content.textContent;
    const open = [...body.querySelectorAll("details[open]")].map(({ id }) => id);
    body.replaceChildren(fresh.content);
    for (const part of body.querySelectorAll("details")) part.open = open.includes(part.id);
    const summary = body.querySelector("[data-summary]")?.innerText ?? "";
    if (status.textContent !== summary) status.textContent = summary;
  };

  // One question at a time. An answer about an older text is dropped, and the question is asked anew.
  async function ask() {
    if (asking || body.querySelector("dialog[open]")) return later(TYPING_MS / 4);
    const about = edits;
    asking = true;
    let html = null;
    try {
      const typed = form ? { method: "POST", body: new URLSearchParams(new FormData(form)) } : {};
      const answer = await fetch(panel.dataset.checks, typed);
      if (answer.ok && !answer.redirected) html = await answer.text();
    } catch {
      // Shown as a failure below.
    }
    asking = false;
    if (about !== edits) return;
    panel.ariaBusy = null;
    failure.hidden = html !== null;
    if (html === null) return;
    show(html);
    if (isUnfinished()) later(AGAIN_MS);
  }

  form?.addEventListener("input", ({ target }) => {
    if (target.name === "comment") return;
    edits += 1;
    panel.ariaBusy = "true";
    later(TYPING_MS);
  });

  panel.addEventListener("click", (event) => {
    const field = form?.elements[event.target.closest("[data-goes-to]")?.dataset.goesTo];
    if (!field) return;
    field.closest("details")?.setAttribute("open", "");
    // Lint mostly asks for a parameter's description, which is easier to write in the table.
    const blank = field.name === "parameters" && form.querySelector("[data-part=description]:enabled:placeholder-shown");
    (blank || field).focus();
  });

  if (form) ask();
  else if (isUnfinished()) later(AGAIN_MS);
}
