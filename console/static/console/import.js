// Shows what a file holds as soon as it is chosen. The file stays in the browser until Import is pressed.
"use strict";

const upload = document.getElementById("upload");
const preview = document.getElementById("preview");
let asked = 0;

async function showPreview() {
  const mine = ++asked;
  upload.elements.only.value = "";
  preview.textContent = upload.elements.file.files.length ? preview.dataset.reading : "";
  if (!preview.textContent) return;
  const response = await fetch(preview.dataset.url, { method: "POST", body: new FormData(upload) }).catch(() => null);
  const markup = response?.ok && !response.redirected ? await response.text() : "";
  if (mine === asked) preview.innerHTML = markup;
}

upload.addEventListener("change", ({ target }) => {
  if (!preview.contains(target)) return showPreview();
  const items = [...preview.querySelectorAll("[data-item]")];
  if (!target.dataset.item) items.forEach((item) => (item.checked = target.checked));
  const chosen = items.filter((item) => item.checked).map((item) => item.dataset.item);
  upload.elements.only.value = chosen.length < items.length ? JSON.stringify(chosen) : "";
});
