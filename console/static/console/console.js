// The small behaviours of pages, each asked for by a data attribute.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `skillyard_zone=${zone}; path=/; max-age=31536000; samesite=lax`;

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  const { opens, closes, copies, done } = button?.dataset ?? {};
  if (opens) document.getElementById(opens).showModal();
  if (closes !== undefined) button.closest("dialog").close();
  if (copies) {
    const source = document.getElementById(copies);
    // Plain HTTP has no clipboard API. The text is then left selected, ready to copy.
    getSelection().selectAllChildren(source);
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = done;
    }
  }
});

// A second click on a slow form would act twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => all("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

for (const form of all("[data-submits-on-change]")) {
  form.addEventListener("change", ({ target }) => target.matches("select") && form.requestSubmit());
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
}

for (const part of all("[data-shown-if]")) {
  const [, name, negated, values] = part.dataset.shownIf.match(/^(\w+)(!?)=(.*)$/);
  const control = part.closest("form").elements[name];
  const update = () => (part.hidden = values.split(",").includes(control.value) === Boolean(negated));
  control.addEventListener("change", update);
  update();
}

for (const form of all("[data-selection]")) {
  const rows = all("[name=ids]", form);
  const [page, everything] = all("[data-selects-page], [data-selects-all]", form);
  form.addEventListener("change", ({ target }) => {
    if (target.type !== "checkbox") return;
    if (target === page || target === everything) rows.forEach((row) => (row.checked = target.checked));
    if (!target.checked) everything.checked = false;
    page.checked = rows.length > 0 && rows.every((row) => row.checked);
  });
}

// Reloading must not send the form again, and make a second key.
for (const once of all("[data-shown-once]")) history.replaceState(null, "", once.dataset.shownOnce);

document.querySelector("[aria-invalid=true]")?.focus();
