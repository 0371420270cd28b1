// Enter sends a chat message, and Shift+Enter starts a new line.
"use strict";

for (const box of document.querySelectorAll("[data-sends-on-enter] textarea")) {
  box.addEventListener("keydown", (event) => {
    // An input method uses Enter to choose a word.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.form.requestSubmit();
  });
  addEventListener("pageshow", () => box.focus({ preventScroll: true }));
}
