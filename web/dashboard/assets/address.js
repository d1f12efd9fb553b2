// The address holds all that the user has chosen, so a view can be shared, reloaded and gone back to.

import { element } from "./dom.js";

/** Each of these names what the dialog shows, and at most one is set. */
export const DETAILS = ["node", "job", "pod"];

export const NO_DETAIL = Object.fromEntries(DETAILS.map((key) => [key, ""]));

let onChange;

export const chosen = (key) => new URLSearchParams(location.search).get(key) ?? "";

function addressWith(changes) {
  const parameters = new URLSearchParams(location.search);
  for (const [key, value] of Object.entries(changes)) {
    if (value) parameters.set(key, value);
    else parameters.delete(key);
  }
  return parameters.size > 0 ? `?${parameters}` : ".";
}

function visit(address) {
  history.pushState(null, "", address);
  onChange();
}

/** Takes a step that Back undoes. An empty value removes its key. */
export const go = (changes) => visit(addressWith(changes));

/** Changes the address without a step, and without telling the listener. */
export const amend = (changes) => history.replaceState(null, "", addressWith(changes));

/** A link that opens a node, a job or a pod's job. */
export function link(kind, detail, name, text = name) {
  const made = element(kind, text);
  made.href = addressWith({ ...NO_DETAIL, [detail]: name });
  return made;
}

export function followAddress(listener) {
  onChange = listener;
  addEventListener("popstate", listener);
  document.addEventListener("click", (event) => {
    const target = event.target.closest("a");
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    visit(target.href);
  });
  listener();
}
