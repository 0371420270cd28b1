// The table of parameters, over their JSON Schema. Keywords that it has no control for stay as they are.
"use strict";

{
  const { write, isMap, show, put, filled, find, parse, attempt, bind, namedList, over } = Builder;
  const SCALARS = ["string", "integer", "number", "boolean"];
  // In a list, these describe the items.
  const OF_VALUES = ["enum", "format"];
  const SHOWN = ["type", "description", "default", ...OF_VALUES];

  // Such as "integer" or "integer[]". "other" is a type that only the JSON can express.
  function typeOf(schema) {
    const type = schema.get("type"), items = schema.get("items");
    if (type === "array" && isMap(items) && SCALARS.includes(items.get("type"))) return `${items.get("type")}[]`;
    return [...SCALARS, "object"].includes(type) ? type : "other";
  }
  const isList = (schema) => typeOf(schema).endsWith("[]");
  const valuesOf = (schema) => (isList(schema) ? schema.get("items") : schema);

  function setType(schema, type) {
    const from = valuesOf(schema), scalar = type.replace("[]", "");
    schema.set("type", scalar === type ? type : "array");
    if (scalar !== type && !isMap(schema.get("items"))) schema.set("items", new Map());
    const to = (scalar === type ? schema : schema.get("items")).set("type", scalar);
    if (from === to) return;
    for (const key of OF_VALUES.filter((key) => from.has(key))) {
      to.set(key, from.get(key));
      from.delete(key);
    }
    if (to === schema && from.size === 1) schema.delete("items");
  }

  function fillValues(row, schema) {
    const scalar = () => typeOf(schema).replace("[]", "");
    const many = (text) => filled(text.split(/[,，]/).map((word) => word.trim()).filter(Boolean).map((word) => parse(word, scalar())));
    const fields = [
      ["enum", () => valuesOf(schema), many],
      ["default", () => schema, (text) => (isList(schema) ? many(text) : text ? parse(text, scalar()) : undefined)],
      ["format", () => valuesOf(schema), (text) => text || undefined],
    ];
    return fields.map(([key, owner, fromText]) => {
      const input = find(row, key), value = owner().get(key);
      const fits = () => SCALARS.includes(scalar());
      input.value = Array.isArray(value) ? value.map(show).join(", ") : show(value);
      // A value that its text would not give back, such as a choice with a comma, is left to the JSON.
      let isLocked = value !== undefined;
      try {
        isLocked &&= !fits() || write(fromText(input.value)) !== write(value);
      } catch {
        // It stays locked.
      }
      input.disabled = isLocked || !fits();
      input.oninput = () => attempt(input, () => put(owner(), key, fromText(input.value)));
      if (value !== undefined) row.querySelector("details").open = true;
      return () => {
        input.disabled = isLocked || !fits();
        if (!input.disabled) input.oninput();
        else if (!isLocked) attempt(input, () => owner().delete(key));
        if (!input.validity.valid) row.querySelector("details").open = true;
      };
    });
  }

  function fill(row, item) {
    const schema = isMap(item.schema) ? item.schema : new Map();
    const type = find(row, "type"), required = find(row, "required"), description = find(row, "description");
    required.checked = item.isRequired;
    required.oninput = () => (item.isRequired = required.checked);
    bind(description, schema, "description");
    // A one-line input would drop the line breaks.
    description.rows = Math.min(4, description.value.split("\n").length);
    description.disabled = schema !== item.schema;
    type.value = typeOf(schema);
    type.disabled = type.value === "other";
    if (!type.disabled) type.querySelector("[value=other]").remove();
    const retyped = fillValues(row, schema);
    type.oninput = () => {
      setType(schema, type.value);
      retyped.forEach((again) => again());
    };
    const keys = new Set([...schema.keys(), ...valuesOf(schema).keys()]);
    const others = [...keys].filter((key) => !SHOWN.includes(key) && !(key === "items" && isList(schema)));
    find(row, "others").hidden = !others.length;
    find(row, "others").lastElementChild.textContent = others.join(", ");
    const place = `parameters.properties.${item.name}`;
    find(row, "name").dataset.place = place;
    for (const key of SHOWN) find(row, key).dataset.place = `${place}.${key}`;
  }

  over("parameters", (controls, whole) => {
    const properties = whole.get("properties") ?? new Map(), required = whole.get("required") ?? [];
    if (!isMap(properties) || !Array.isArray(required)) return false;
    const items = [...properties].map(([name, schema]) => ({ name, was: name, stored: name, schema, isRequired: required.includes(name) }));
    const had = new Set(whole.keys());
    namedList(find(controls, "list"), items, {
      blank: () => ({ schema: new Map([["type", "string"]]), isRequired: false }),
      fill,
      store(now) {
        if (!whole.size && now.length) whole.set("type", "object");
        put(whole, "properties", now.length || had.has("properties") ? new Map(now.map(({ name, schema }) => [name, schema])) : undefined);
        // The list keeps its order, and the names that have no row.
        const wanted = now.filter(({ isRequired }) => isRequired);
        const kept = required.flatMap((name) => (properties.has(name) ? wanted.find(({ was }) => was === name)?.name ?? [] : [name]));
        const names = [...new Set([...kept, ...wanted.map(({ name }) => name)])];
        put(whole, "required", names.length || (had.has("required") && !required.length) ? names : undefined);
        for (const item of now) {
          const detail = [item.stored, (item.stored = item.name)];
          if (detail[0] && detail[0] !== detail[1]) controls.form.dispatchEvent(new CustomEvent("renamed", { detail }));
        }
      },
    });
  });
}
