// Builds the page from nodes and text alone, so nothing from the cluster is ever read as markup.

export const byId = (id) => document.getElementById(id);

/** `kind` is a tag and its classes, as in "li.queue". Children that are false or "" are left out. */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter(Boolean));
  return made;
}

export function withVariable(target, name, value) {
  target.style.setProperty(name, value);
  return target;
}

/** An element that takes up `amount` out of `whole`. */
export const part = (kind, amount, whole, ...children) =>
  withVariable(element(kind, ...children), "--part", `${whole > 0 ? (100 * amount) / whole : 0}%`);

/** Tells an element from its siblings across refreshes, wherever it moves among them. */
export function keyed(key, target) {
  target.dataset.key = key;
  return target;
}

export const heading = (left, right) => element("div.heading", left, element("span.faint", right));

/** `rows` are made by `row`. A narrow window shows each cell under its title. */
export function table(titles, rows) {
  for (const { cells } of rows) {
    for (const cell of cells) cell.dataset.title = titles[cell.cellIndex];
  }
  const head = element("thead", element("tr", ...titles.map((title) => element("th", title))));
  return rows.length > 0 && element("table", head, element("tbody", ...rows));
}

export const row = (key, first, ...others) =>
  keyed(key, element("tr", element("td", ...first), ...others.map((cell) => element("td", cell))));

function copyAttributes(old, wanted) {
  for (const name of new Set([...old.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    // What is open is the user's choice.
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    // The content security policy refuses a style that is set as an attribute.
    else if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
}

function update(old, wanted) {
  if (old.isEqualNode(wanted)) return old;
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = wanted.data;
  } else {
    copyAttributes(old, wanted);
    updateChildren(old, [...wanted.childNodes]);
  }
  return old;
}

function updateChildren(parent, wanted) {
  const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? node.className}`;
  const unused = Map.groupBy(parent.childNodes, keyOf);
  const children = wanted.map((child) => {
    const old = unused.get(keyOf(child))?.shift();
    return old ? update(old, child) : child;
  });
  // These go first, as moving an element past them would take its focus.
  for (const old of [...unused.values()].flat()) old.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** Changes only what differs, so that a refresh keeps the focus and any selected text. */
export function show(id, children, whenEmpty = "") {
  const parent = byId(id);
  const tag = parent.tagName === "UL" ? "li" : "p";
  const wanted = children.filter(Boolean);
  updateChildren(parent, wanted.length > 0 ? wanted : [element(`${tag}.faint`, whenEmpty)]);
}
