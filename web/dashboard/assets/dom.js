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

/** Replaces only what has changed, so that a refresh keeps the focus and any selected text. */
export function show(id, children, whenEmpty = "") {
  const parent = byId(id);
  const tag = parent.tagName === "UL" ? "li" : "p";
  const wanted = children.length > 0 ? children : [element(`${tag}.faint`, whenEmpty)];
  wanted.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > wanted.length) parent.lastElementChild.remove();
}
