// Shows what each queue uses, against what it deserves.

import { byId, element, heading, keyed, part, show, withVariable } from "./dom.js";
import { counted, joined, number, percent, quantity } from "./words.js";

// Shares are floating-point.
const TOLERANCE = 1.001;
// The engine gives a queue that deserves nothing a share at least this large, only to rank it.
const SHARE_OF_NOTHING = 1000;

const isOfCards = (resource) => resource.countsCards || resource.countsModel;

// A resource that is further over than the queue's share is one that the share does not count.
function isBorrowed({ share }, { used, deserved }) {
  if (share <= 1 || used <= deserved) return false;
  return deserved === 0 ? share >= SHARE_OF_NOTHING : used / deserved <= share * TOLERANCE;
}

const decidesShare = ({ share }, { used, deserved }) =>
  used > 0 && Math.abs(used / deserved - share) <= share * (TOLERANCE - 1);

function excessInWords(resource) {
  const excess = resource.used - resource.deserved;
  if (resource.countsModel) return `${counted(excess, "card")} of ${resource.name}`;
  if (resource.countsCards) return counted(excess, "card");
  if (resource.name === "cpu") return counted(excess / 1000, "CPU");
  return `${quantity(resource.name, excess)} of ${resource.name}`;
}

function resourceMeter(queue, resource) {
  const { name, used, pending, deserved, capability } = resource;
  const whole = Math.max(used + pending, deserved);
  const amount = (value) => (isOfCards(resource) ? number(value) : quantity(name, value));
  const borrowed = isBorrowed(queue, resource) ? used - deserved : 0;
  const facts = joined(
    `${amount(used)} of ${amount(deserved)}`,
    pending > 0 && `${amount(pending)} wanted`,
    capability !== undefined && `at most ${amount(capability)}`,
  );
  return element(
    "div",
    element(
      "div.meter",
      part("i.segment", used - borrowed, whole),
      part("i.segment.borrowed", borrowed, whole),
      part("i.segment.wanted", pending, whole),
      part("i.mark", deserved, whole),
    ),
    heading(element("span.faint", name), facts),
  );
}

function queueRow(queue) {
  const { resources } = queue;
  const borrowed = resources.filter((resource) => isBorrowed(queue, resource));
  const telling = resources.filter(
    (resource) =>
      isOfCards(resource) || borrowed.includes(resource) || decidesShare(queue, resource),
  );
  const hasShare = resources.length > 0 && borrowed.every(({ deserved }) => deserved > 0);
  const standing = joined(
    hasShare && `${percent(queue.share, 1)} of its share`,
    borrowed.length > 0 && `borrows ${borrowed.map(excessInWords).join(" and ")}`,
    queue.pendingPods > 0 && `${number(queue.pendingPods)} pending`,
  );
  return element(
    "li.queue",
    heading(element("strong", queue.name), standing || "none pending"),
    ...(telling.length > 0 ? telling : resources).map((resource) => resourceMeter(queue, resource)),
    queue.closedBecause && element("p.faint.danger", queue.closedBecause),
  );
}

export function showQueues(queues) {
  const depths = new Map();
  const rows = queues.map((queue) => {
    depths.set(queue.name, (depths.get(queue.parent) ?? -1) + 1);
    return keyed(queue.name, withVariable(queueRow(queue), "--depth", depths.get(queue.name)));
  });
  show("queues", rows, "No queue matches.");
  byId("queue-legend").hidden = queues.every(({ resources }) => resources.length === 0);
}
