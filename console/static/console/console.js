// The small behaviours of pages, each asked for by a data attribute.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

{
  const root = document.documentElement;
  const remember = (cookie) => (document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`);
  const zone = `skillyard_zone=${encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone)}`;
  const isKnown = () => document.cookie.split("; ").includes(zone);
  const wasKnown = isKnown();
  remember(zone);
  // This page's times were written for another zone.
  if (!wasKnown && isKnown() && root.dataset.method === "GET" && document.querySelector("time, .chart")) location.reload();

  const themes = all("[data-sets-theme]");
  for (const button of themes) {
    button.addEventListener("click", () => {
      remember(`skillyard_theme=${(root.dataset.theme = button.dataset.setsTheme)}`);
      themes.forEach((other) => (other.ariaPressed = other === button));
      document.dispatchEvent(new Event("themechange"));
    });
  }
}

document.addEventListener("keydown", (event) => {
  const box = document.getElementById("search-box");
  const isTyping = event.target.closest("input:not([type=checkbox]), textarea, select, dialog");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping || !box) return;
  event.preventDefault();
  box.focus();
  box.select();
});

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  const { opens, closes, expands, copies, done } = button?.dataset ?? {};
  if (opens) document.getElementById(opens).showModal();
  if (closes !== undefined) button.closest("dialog").close();
  if (expands !== undefined) button.ariaExpanded = button.ariaExpanded !== "true";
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

// A slow form says that it is working, and ignores a second click, which would act twice.
{
  const notice = document.getElementById("busy");
  let timer;
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.getAttribute("method") !== "post" || event.defaultPrevented) return;
    if (form.ariaBusy) return event.preventDefault();
    form.ariaBusy = "true";
    const start = Date.now();
    const seconds = new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit: "second" });
    clearInterval(timer);
    const { progress, soFar } = form.dataset;
    const count = () => fetch(progress).then((answer) => answer.json()).then(({ count }) => count, () => NaN);
    const before = progress && count();
    let done = 0;
    timer = setInterval(async () => {
      const time = seconds.format(Math.round((Date.now() - start) / 1000));
      notice.lastElementChild.textContent = done ? `${time} · ${soFar} ${done}` : time;
      notice.togglePopover(true);
      if (progress) done = (await count()) - (await before);
    }, 1000);
  });
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    clearInterval(timer);
    notice.togglePopover(false);
    all("form[aria-busy]").forEach((form) => (form.ariaBusy = null));
  });
}

// What scrolls must take the focus, or a keyboard cannot scroll it.
{
  const watcher = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight) target.tabIndex = 0;
    }
  });
  all(".scroll, .limited").forEach((part) => watcher.observe(part));
}

// A link may ask for a dialog, as `#rollout` does.
all("dialog").find(({ id }) => location.hash === `#${id}`)?.showModal();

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
    if (!target.checked && everything) everything.checked = false;
    page.checked = rows.length > 0 && rows.every((row) => row.checked);
  });
}

// Reloading must not send the form again, and make a second key.
for (const once of all("[data-shown-once]")) history.replaceState(null, "", once.dataset.shownOnce);

document.querySelector("[aria-invalid=true]")?.focus();
