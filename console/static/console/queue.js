// Counts the selection of a queue, and says what a decision covers before it is made.
"use strict";

for (const form of document.querySelectorAll("[data-queue]")) {
  const MOST_NAMED = 6;
  const boxes = [...form.querySelectorAll("[name=ids]")], everything = form.elements.everything;
  const dialog = form.querySelector("dialog"), comment = form.elements.comment;
  const triggers = [...form.querySelectorAll(".dock button")];
  const chosen = () => boxes.filter(({ checked }) => checked);
  const total = () => (everything.checked ? everything.value.split(" ").length : chosen().length);
  const setCount = (part, count) => {
    part.hidden = !count;
    part.querySelector("b").textContent = count.toLocaleString();
  };

  const recount = () => {
    setCount(form.querySelector("[data-chosen]"), total());
    for (const button of triggers) button.disabled = !total();
  };
  form.addEventListener("change", recount);
  addEventListener("pageshow", recount);
  recount();
  if (!dialog) continue;

  dialog.querySelector("[data-comment]").append(comment.closest(".field"));

  let last = form.dataset.refused;
  function confirm(decision) {
    // The reason for a cancelled rejection must not end up on an approval.
    if (decision !== last) comment.value = "";
    last = decision;
    const rows = chosen();
    for (const part of dialog.querySelectorAll("[data-decision]")) part.hidden = part.dataset.decision !== decision;
    for (const button of dialog.querySelectorAll("button[name]")) button.disabled = button.name !== decision;
    dialog.setAttribute("aria-labelledby", `${decision}-title`);
    comment.required = decision === "reject";
    setCount(dialog.querySelector("[data-total]"), total());
    const names = rows.slice(0, MOST_NAMED).map((box) => box.ariaLabel);
    dialog.querySelector("[data-names]").textContent = names.join(", ") + (total() > names.length ? ", …" : "");
    for (const line of dialog.querySelectorAll("[data-risk]")) {
      const { risk } = line.dataset;
      setCount(line, risk === "unseen" ? total() - rows.length : rows.filter((box) => risk in box.dataset).length);
    }
    dialog.showModal();
    comment.focus();
  }

  for (const button of triggers) {
    button.addEventListener("click", (event) => {
      event.preventDefault();
      confirm(button.name);
    });
  }

  // A row's own button decides that row alone, and Cancel gives the selection back.
  for (const button of form.querySelectorAll("[data-rejects]")) {
    button.hidden = false;
    button.addEventListener("click", () => {
      const before = [...boxes, everything].map((box) => [box, box.checked]);
      for (const [box] of before) box.checked = box !== everything && box.value === button.dataset.rejects;
      dialog.addEventListener("close", () => before.forEach(([box, was]) => (box.checked = was)), { once: true });
      confirm("reject");
    });
  }

  if (form.dataset.refused && total()) confirm(form.dataset.refused);
}
