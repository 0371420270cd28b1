// Forms over a JSON text. The text is what is sent, and a control writes only its own key, only when it is used.
"use strict";

const Builder = (() => {
  // Objects are Maps and numbers keep their digits, since JSON.parse reorders numeric keys and rounds.
  class Digits {
    constructor(text) { this.text = text; }
  }

  function read(text) {
    JSON.parse(text);
    const tokens = text.match(/"(?:[^"\\]|\\.)*"|[{}[\]]|[^\s,:{}[\]"]+/g).reverse();
    const next = () => {
      const token = tokens.pop();
      if (token !== "{" && token !== "[") return /^[-\d]/.test(token) ? new Digits(token) : JSON.parse(token);
      const members = [];
      while (!"}]".includes(tokens.at(-1))) members.push(token === "{" ? [next(), next()] : next());
      tokens.pop();
      return token === "{" ? new Map(members) : members;
    };
    return next();
  }

  function write(value, indent = "\n") {
    if (value instanceof Digits) return value.text;
    if (value === null || typeof value !== "object") return JSON.stringify(value);
    const inner = indent && `${indent}  `, isList = Array.isArray(value), [open, close] = isList ? "[]" : "{}";
    const members = [...value].map((m) => (isList ? write(m, inner) : `${write(m[0])}: ${write(m[1], inner)}`));
    return members.length ? open + inner + members.join(`,${inner || " "}`) + indent + close : open + close;
  }

  const isMap = (value) => value instanceof Map;
  const show = (value) => (value === undefined ? "" : typeof value === "string" ? value : write(value, ""));
  const put = (map, key, value) => (value === undefined ? map.delete(key) : map.set(key, value));
  const filled = (value) => ((value.size ?? value.length) ? value : undefined);
  const find = (root, name) => root.querySelector(`[data-part="${name}"]`);
  const copy = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
  const say = (name) => document.getElementById("builder-words").dataset[name];

  // Throws the sentence to show, if the text is not of the type.
  function parse(text, type) {
    if (type === "string") return text;
    const pattern = { integer: /^-?(0|[1-9]\d*)$/, number: /^-?\d/, boolean: /^(true|false)$/, json: /./ }[type];
    try {
      if (pattern.test(text.trim())) return read(text);
    } catch {
      // Refused below.
    }
    throw say(type);
  }

  let notes = 0;
  function note(control, text) {
    document.getElementById(control.getAttribute("aria-describedby"))?.remove();
    control.removeAttribute("aria-describedby");
    control.ariaInvalid = text ? "true" : null;
    if (!text) return;
    const line = Object.assign(document.createElement("p"), { id: `note-${++notes}`, className: "errorlist", textContent: text });
    control.setAttribute("aria-describedby", line.id);
    (control.closest("label") ?? control).after(line);
  }

  // What cannot be written to the JSON must stop the save, or it would be lost without a word.
  function refuse(control, text) {
    control.setCustomValidity(text);
    note(control, text);
  }

  function attempt(control, change) {
    try {
      change();
      refuse(control, "");
    } catch (refusal) {
      if (typeof refusal !== "string") throw refusal;
      refuse(control, refusal);
    }
  }

  // Ties a control to one key. Empty, or the control's `data-usual`, removes the key.
  function bind(control, map, key = control.dataset.key) {
    const { type = "string", usual = "" } = control.dataset, isBox = control.type === "checkbox";
    const text = map.has(key) ? show(map.get(key)) : usual;
    if (control.options && ![...control.options].some(({ value }) => value === text)) control.add(new Option(text));
    if (isBox) control.checked = text === "true";
    else control.value = text;
    refuse(control, "");
    control.oninput = () => attempt(control, () => {
      const typed = isBox ? String(control.checked) : control.value;
      put(map, key, typed === usual ? undefined : parse(typed, isBox ? "boolean" : type));
    });
  }

  const changed = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

  // Rows that can be added, removed and moved. `fill` sets up an item's row, and `store` gets the items after each change.
  function list(root, items, { blank, fill, store }) {
    const body = root.querySelector(":scope > [data-rows]"), add = root.querySelector(":scope > [data-add]");
    const itemOf = new Map();
    const append = (item) => {
      const row = copy(body.dataset.rows);
      itemOf.set(row, item);
      body.append(row);
      fill(row, item);
      for (const button of row.querySelectorAll(":scope > .row-tools button")) button.onclick = () => act(row, button);
      return row;
    };
    const act = (row, button) => {
      // The neighbour moves, so that the button keeps the focus.
      const { does } = button.dataset;
      if (does === "up" && row.previousElementSibling) row.after(row.previousElementSibling);
      if (does === "down" && row.nextElementSibling) row.before(row.nextElementSibling);
      if (does === "remove") {
        (row.nextElementSibling?.querySelector("input") ?? add).focus();
        row.remove();
      }
      changed(root);
    };
    body.replaceChildren();
    items.forEach(append);
    add.onclick = () => append(blank()).querySelector("input").focus();
    root.oninput = ({ target }) => {
      const rows = [...body.children];
      for (const row of rows) if (row.contains(target)) itemOf.get(row).isUsed = true;
      store(rows.map((row) => itemOf.get(row)), rows);
    };
  }

  // A list whose items have unique names. An item keeps its last good name while the typed one is refused.
  function namedList(root, items, { blank, fill, store }) {
    list(root, items, {
      blank,
      fill(row, item) {
        find(row, "name").value = item.name ?? "";
        fill(row, item);
      },
      store(now, rows) {
        now.forEach((item, index) => {
          const input = find(rows[index], "name"), name = input.value === item.name ? item.name : input.value.trim();
          if (!item.isUsed) return;
          const isTaken = now.some((other) => other !== item && other.name === name);
          refuse(input, !name ? say("unnamed") : isTaken ? say("taken") : "");
          if (name && !isTaken) item.name = name;
        });
        store(now.filter(({ name }) => name !== undefined));
      },
    });
  }

  // The server lists its refusals under the JSON, each after its place. Those with a control move to it.
  function placeErrors(root, text) {
    const errors = text.closest(".field").querySelector(".errorlist");
    const controls = [...root.querySelectorAll("[data-place]")].sort((a, b) => b.dataset.place.length - a.dataset.place.length);
    for (const line of [...(errors?.children ?? [])]) {
      const said = line.textContent;
      const control = controls.find(({ dataset }) => [": ", ".", "["].some((end) => said.startsWith(dataset.place + end)));
      if (!control || control.ariaInvalid || control.disabled) continue;
      note(control, said.slice(control.dataset.place.length).replace(/^(: |\.)/, ""));
      for (let part = control; (part = part.parentElement.closest("details")); ) part.open = true;
      line.remove();
    }
    if (errors?.children.length === 0) text.ariaInvalid = null;
    text.form.querySelector("[aria-invalid=true]")?.focus();
  }

  // `draw` gets the form and the parsed JSON, and returns false for a shape that the form cannot show.
  function over(name, draw) {
    const root = document.querySelector(`[data-builder=${name}]`), text = root.closest("form").elements[name];
    const controls = root.querySelector("fieldset");
    let whole, written;
    const redraw = () => {
      try {
        whole = read(text.value.trim() || "{}");
      } catch {
        whole = null;
      }
      controls.disabled = !isMap(whole) || draw(controls, whole) === false;
      find(root, "unreadable").hidden = !controls.disabled;
      written = write(whole);
    };
    const save = () => {
      if (controls.disabled || write(whole) === written) return;
      written = write(whole);
      text.value = whole.size ? written : "";
      text.dispatchEvent(new Event("built"));
    };
    controls.addEventListener("input", save);
    // Enter in a row would save the whole draft.
    controls.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());
    controls.addEventListener("invalid", ({ target }) => {
      for (let part = target; (part = part.parentElement.closest("details")); ) part.open = true;
    }, true);
    text.addEventListener("input", redraw);
    root.hidden = false;
    redraw();
    placeErrors(root, text);
    // Going back restores the text after the scripts have run.
    const drawn = text.value;
    addEventListener("pageshow", () => text.value !== drawn && redraw(), { once: true });
    return { redraw, save };
  }

  return { read, write, isMap, show, put, filled, find, copy, parse, attempt, bind, changed, list, namedList, over };
})();
