// Keeps the dialog in step with the node or the job that the address names.

import { chosen, DETAILS, go, NO_DETAIL } from "./address.js";
import { AWAITING_MS, ask } from "./ask.js";
import { byId, element, show } from "./dom.js";
import { describeJob } from "./job.js";
import { describeNode } from "./nodes.js";

const RETRY_MS = 2000;

const dialog = byId("detail");

// What the dialog is open for, and whether an answer about that is on its way.
let subject;
let timer;

function showBody(title, body) {
  byId("detail-name").textContent = title;
  show("detail-body", body);
  // What had the focus may be gone, as a pod that has ended is.
  if (!dialog.contains(document.activeElement)) byId("close").focus({ preventScroll: true });
}

/** Asks again about what is open. */
export async function refreshDetail() {
  const asked = subject;
  if (!asked) return;
  asked.isStale = asked.isAwaited;
  if (asked.isAwaited) return;
  asked.isAwaited = true;
  const { kind, name } = asked;
  const answer = await ask(kind, { name }).catch((failure) => ({ failure }));
  asked.isAwaited = false;
  if (asked !== subject) return;
  if (answer.failure) showBody(name, [element("p.danger", answer.failure.message)]);
  else if (kind === "node") showBody(name, describeNode(answer));
  else showBody(answer.name, describeJob(answer));
  clearTimeout(timer);
  if (asked.isStale) timer = setTimeout(refreshDetail, AWAITING_MS);
  else if (answer.failure) timer = setTimeout(refreshDetail, RETRY_MS);
}

export function showChosenDetail() {
  const kind = DETAILS.find(chosen);
  if (!kind) {
    subject = undefined;
    dialog.close();
    return;
  }
  const name = chosen(kind);
  if (kind === subject?.kind && name === subject.name) return;
  subject = { kind, name };
  if (!dialog.open) dialog.showModal();
  showBody(name, [element("p.faint", "Asking…")]);
  refreshDetail();
}

dialog.onclose = () => {
  if (subject && !dialog.open) go(NO_DETAIL);
};
