// One key for each answer.
"use strict";

let isLeaving = false;
addEventListener("pageshow", () => (isLeaving = false));

document.addEventListener("keydown", (event) => {
  // A held key must not answer suspects that nobody has read.
  if (isLeaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (element) => element.getAttribute("aria-keyshortcuts") === event.key.toLowerCase(),
  );
  if (!control) return;
  event.preventDefault();
  isLeaving = true;
  control.click();
});
