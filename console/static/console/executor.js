// The forms of each kind of executor, and of the policy, over their JSON.
"use strict";

{
  const { read, isMap, show, put, filled, find, copy, parse, attempt, bind, changed, list, namedList, over } = Builder;
  const form = document.getElementById("editor");
  const { type: kind, parameters, url, method } = form.elements;
  const isMapOrAbsent = (value) => value === undefined || isMap(value);
  // Set by the HTTP form, whose mapping follows the parameters.
  let mapping;

  function bindKeys(root, map, place) {
    for (const control of root.querySelectorAll("[data-key]")) {
      bind(control, map);
      control.dataset.place = `${place}.${control.dataset.key}`;
    }
  }

  function drawAuth(root, whole) {
    const auth = whole.get("auth") ?? new Map(), type = root.querySelector("select");
    const parts = [...root.querySelectorAll("[data-auth]")];
    const reveal = () => parts.forEach((part) => (part.hidden = !type.value || !["any", type.value].includes(part.dataset.auth)));
    bindKeys(root, auth, "executor.auth");
    reveal();
    root.oninput = ({ target }) => {
      reveal();
      for (const input of target === type ? root.querySelectorAll("input") : []) {
        put(auth, input.dataset.key, input.closest("[data-auth]").hidden ? undefined : input.value || undefined);
      }
      put(whole, "auth", type.value ? auth : undefined);
    };
  }

  function drawHeaders(root, whole) {
    namedList(root, [...(whole.get("headers") ?? [])].map(([name, value]) => ({ name, value })), {
      blank: () => ({ value: "" }),
      fill(row, item) {
        const value = find(row, "value");
        value.value = show(item.value);
        value.oninput = () => (item.value = value.value);
        value.dataset.place = `executor.headers.${item.name}`;
      },
      store: (now) => put(whole, "headers", filled(new Map(now.map(({ name, value }) => [name, value])))),
    });
  }

  function parameterNames() {
    try {
      return [...read(parameters.value).get("properties").keys()];
    } catch {
      return [];
    }
  }

  function drawMapping(root, whole) {
    const rules = whole.get("mapping") ?? new Map(), names = parameterNames();
    const rows = [...new Set([...names, ...rules.keys()])].map((name) => {
      const row = copy("mapping-row"), place = find(row, "in"), sentAs = find(row, "sent-as"), given = rules.get(name);
      const rule = isMap(given) ? given : new Map(given === undefined ? [] : [["in", given]]);
      find(row, "argument").textContent = sentAs.placeholder = name;
      find(row, "stray").hidden = names.includes(name);
      for (const control of [place, sentAs]) control.ariaLabel = control.dataset.label.replace("%s", () => name);
      const usual = url.value.includes(`{${name}}`) ? "path" : ["GET", "HEAD"].includes(method.value) ? "query" : "body";
      place.options[0].text = place.options[0].dataset[usual];
      place.dataset.place = `executor.mapping.${name}`;
      bind(place, rule, "in");
      bind(sentAs, rule, "name");
      sentAs.disabled = !place.value;
      row.oninput = () => {
        sentAs.disabled = !place.value;
        put(rules, name, !place.value ? undefined : rule.size > 1 ? rule : place.value);
        put(whole, "mapping", filled(rules));
      };
      return row;
    });
    root.querySelector("[data-rows]").replaceChildren(...rows);
    find(root, "none").hidden = rows.length > 0;
    find(root, "titles").hidden = !rows.length;
  }

  function drawArguments(root, step, place) {
    const [given, literals] = [step.get("arguments"), step.get("literals")];
    // One expression may give all the arguments.
    root.hidden = !isMapOrAbsent(given) || !isMapOrAbsent(literals);
    find(root.parentElement, "whole").hidden = !root.hidden;
    if (root.hidden) return;
    const isLine = (value) => typeof value === "string" && !/[\r\n]/.test(value);
    const items = [
      ...[...(given ?? [])].map(([name, value]) => ({ name, value, source: "expression" })),
      ...[...(literals ?? [])].map(([name, value]) => ({ name, value, source: isLine(value) ? "string" : "json" })),
    ];
    namedList(root, items, {
      blank: () => ({ value: "", source: "expression" }),
      fill(row, item) {
        const source = find(row, "source"), value = find(row, "value");
        source.value = item.source;
        value.value = item.source === "json" ? Builder.write(item.value, "") : show(item.value);
        value.dataset.place = `${place}.${item.source === "expression" ? "arguments" : "literals"}.${item.name}`;
        source.oninput = value.oninput = () => attempt(value, () => {
          item.value = parse(value.value, source.value === "json" ? "json" : "string");
          item.source = source.value;
        });
      },
      store(now) {
        const those = (wanted) => now.filter(({ source }) => (source === "expression") === wanted).map(({ name, value }) => [name, value]);
        put(step, "arguments", filled(new Map(those(true))));
        put(step, "literals", filled(new Map(those(false))));
      },
    });
  }

  // A parallel group shows as steps that each run together with the one above.
  function drawSteps(root, whole) {
    const entries = whole.get("steps") ?? [];
    if (!Array.isArray(entries) || !entries.every(isMap)) return false;
    const groups = entries.map((entry) => (entry.has("parallel") ? entry.size === 1 && entry.get("parallel") : [entry]));
    if (!groups.every((group) => Array.isArray(group) && group.length && group.every(isMap))) return false;
    const items = groups.flatMap((group, index) => group.map((step, n) => {
      const place = `executor.steps[${index}]${step === entries[index] ? "" : `.parallel[${n}]`}`;
      return { step, place, isJoined: n > 0, isUsed: true };
    }));
    list(root, items, {
      blank: () => ({ step: new Map(), isJoined: false }),
      fill(row, item) {
        const joined = find(row, "joined"), id = row.querySelector("[data-key=id]"), skill = row.querySelector("[data-key=skill]");
        bindKeys(row, item.step, item.place);
        joined.checked = item.isJoined;
        joined.oninput = () => (item.isJoined = joined.checked);
        skill.onchange = () => {
          if (id.value) return;
          id.value = skill.value.replace(/\W+/g, "_").replace(/^[\d_]+/, "");
          changed(id);
        };
        drawArguments(find(row, "arguments"), item.step, item.place);
      },
      store(now) {
        const stages = [];
        for (const { step, isJoined } of now.filter(({ isUsed }) => isUsed)) {
          if (isJoined && stages.length) stages.at(-1).push(step);
          else stages.push([step]);
        }
        put(whole, "steps", filled(stages.map((stage) => (stage.length > 1 ? new Map([["parallel", stage]]) : stage[0]))));
      },
    });
  }

  const executor = over("executor", (controls, whole) => {
    mapping = null;
    if (!document.getElementById(`${kind.value}-form`)) return controls.replaceChildren();
    if (kind.value !== "workflow" && !["auth", "headers", "mapping"].every((key) => isMapOrAbsent(whole.get(key)))) return false;
    controls.replaceChildren(copy(`${kind.value}-form`));
    for (const part of controls.querySelectorAll("[data-part=keys]")) bindKeys(part, whole, "executor");
    if (kind.value === "workflow") return drawSteps(find(controls, "steps"), whole);
    drawAuth(find(controls, "auth"), whole);
    drawHeaders(find(controls, "headers"), whole);
    if (kind.value !== "http") return;
    mapping = { whole, redraw: () => drawMapping(find(controls, "mapping"), whole) };
    mapping.redraw();
  });

  kind.addEventListener("change", executor.redraw);
  for (const control of [parameters, url, method]) {
    for (const event of ["input", "built"]) control.addEventListener(event, () => mapping?.redraw());
  }
  form.addEventListener("renamed", ({ detail: [from, to] }) => {
    const rules = mapping?.whole.get("mapping");
    if (!rules?.has(from) || rules.has(to)) return;
    mapping.whole.set("mapping", new Map([...rules].map(([name, rule]) => [name === from ? to : name, rule])));
    executor.save();
  });

  const policy = over("policy", (controls, whole) => bindKeys(controls, whole, "policy"));
  // A half-typed limit must not stop the save from where the new kind hides it.
  kind.addEventListener("change", policy.redraw);
}
