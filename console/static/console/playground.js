// The small behaviours of the playground.
"use strict";

// A field that was refused has the focus, and stays in view.
if (!document.querySelector("[aria-invalid=true]")) {
  document.getElementById("answer")?.scrollIntoView({ block: "nearest" });
}

// Enter sends a chat message, and Shift+Enter starts a new line.
for (const box of document.querySelectorAll("[data-sends-on-enter] textarea")) {
  box.addEventListener("keydown", (event) => {
    // An input method uses Enter to choose a word.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.form.requestSubmit();
  });
  addEventListener("pageshow", () => box.focus({ preventScroll: true }));
}
