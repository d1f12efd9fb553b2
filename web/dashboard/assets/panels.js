// Shows the totals, the pending pods and what is stranded.

import { link } from "./address.js";
import { element, heading, keyed, part, show } from "./dom.js";
import { age, counted, enumWords, joined, number, percent, plural, podName, sum } from "./words.js";

const CAUSES = {
  CAUSE_SLIVER: "Too little is left of the card",
  CAUSE_SCATTERED: "Too few cards on one node",
  CAUSE_CPU: "The node is out of CPU",
  CAUSE_MEMORY: "The node is out of memory",
  CAUSE_OTHER_RESOURCE: "The node is out of another resource",
  CAUSE_MISMATCH: "Its model, labels or taints rule it out",
  CAUSE_NODE_CLOSED: "The node is cordoned or set aside",
  CAUSE_OUT_OF_SERVICE: "The card is out of service",
};

export const cardCount = (overview) => sum(overview.models, (model) => model.cards);

export const pendingCount = (overview) => sum(overview.pendingCounts, (count) => count.pods);

export function showTotals(overview) {
  const total = (field) => sum(overview.models, (model) => model[field]);
  const figure = (title, value, note, tone = "") =>
    element(
      "div.panel.total",
      element("span.faint", title),
      element(`strong.figure${tone}`, value),
      element("span.faint", note),
    );
  const cards = cardCount(overview);
  const [used, stranded] = [total("usedCards"), total("strandedCards")];
  const [closed, overbooked] = [total("outOfService"), total("overbooked")];
  const evictions = sum(overview.evictionCounts, (count) => Number(count.pods));
  show("totals", [
    figure("Cards", number(cards), counted(overview.nodes?.total ?? 0, "node")),
    figure("Allocated", percent(used, cards), counted(used, "card")),
    figure("Idle", number(total("idle")), plural(total("idle"), "whole card")),
    figure("Stranded", percent(stranded, cards), counted(stranded, "card")),
    figure(
      "Out of service",
      number(closed),
      `${number(overbooked)} overbooked`,
      closed + overbooked > 0 ? ".warning" : "",
    ),
    figure("Pending pods", number(pendingCount(overview)), `${number(evictions)} evicted so far`),
  ]);
}

export function showPending({ pendingPods, time }) {
  const rows = pendingPods.map((pending) => {
    const facts = joined(
      pending.queue,
      pending.gang && `gang ${pending.gang}`,
      pending.creationTime && age(pending.creationTime, time),
      pending.unchecked && `unchecked: ${pending.unchecked}`,
    );
    const name = podName(pending.pod);
    const item = element(
      "li",
      heading(element("strong", link("a", "pod", name)), facts),
      element(pending.invalid ? "p.faint.danger" : "p.faint", pending.reason),
    );
    return keyed(name, item);
  });
  show("pending", rows, "No pod to show.");
}

export function showStranded(causes) {
  const all = sum(causes, (stranded) => stranded.cards);
  const rows = causes
    .filter(({ cards }) => cards > 0)
    .sort((a, b) => b.cards - a.cards)
    .map(({ cause, cards }) =>
      element(
        "li",
        heading(element("span", CAUSES[cause] ?? enumWords(cause)), counted(cards, "card")),
        element("div.meter", part("i.segment", cards, all)),
      ),
    );
  show("stranded", rows, "Nothing is stranded.");
}
