// Shows the pods on each card: as tiles for a page of nodes, and as tables for one node.

import { byId, element, part, show } from "./dom.js";
import { enumWords, joined, modelName, number, percent, podName, quantity } from "./words.js";

const stateOf = (card) => card.state !== "STATE_IN_SERVICE" && enumWords(card.state);

const isClaimedAlone = (card) => card.residents.length === 0 && card.claims.length > 0;

const isWhole = (card) => card.plain && !card.parts;

// The kubelet picks among plain cards, so their ids are unknown.
const nameOf = (card) => card.id || card.parts || "Plain card";

const isSized = (card) => !isWhole(card) && card.capacity.memoryMib > 0;

const memoryOf = (card, { memoryMib }) =>
  isWhole(card) ? "all" : memoryMib > 0 && `${number(memoryMib)} MiB`;

// Vendors count compute in units of their own.
const computeOf = (card, { cores }) => cores > 0 && percent(cores, card.capacity.cores);

function extentOf(card, resident) {
  if (isSized(card)) return [resident.memoryMib, card.capacity.memoryMib];
  return resident.cores > 0 ? [resident.cores, card.capacity.cores] : [1, card.capacity.slots];
}

const problemsOf = (node) => node.problems.map((problem) => element("p.faint.danger", problem));

function residentSegment(card, resident) {
  const kind = resident.reserved ? "span.resident.reserved" : "span.resident";
  const segment = part(kind, ...extentOf(card, resident), resident.pod.name);
  segment.title = joined(
    podName(resident.pod),
    memoryOf(card, resident),
    resident.cores > 0 && `${computeOf(card, resident)} of compute`,
    resident.profile,
    resident.reserved && "reserved while it waits",
  );
  return segment;
}

function cardRow(card, isMatch) {
  const state = stateOf(card);
  return element(
    isMatch ? "div.card" : "div.card.unmatched",
    element("span.faint", String(card.index)),
    element(
      "div.residents",
      ...card.residents.map((resident) => residentSegment(card, resident)),
      state && element("span.state", state),
      isClaimedAlone(card) && element("span.state", "claimed, with no pod"),
    ),
  );
}

function tile({ node, matches }) {
  const name = element("button.node-name", node.name);
  name.type = "button";
  const models = [...new Set(node.devices.map(modelName))].join(", ");
  return element(
    "article",
    element(
      "div.heading",
      name,
      element("span.faint", joined(node.cordoned && "cordoned", models)),
    ),
    ...node.devices.map((card, i) => cardRow(card, matches[i] !== false)),
    ...problemsOf(node),
  );
}

export const showNodes = (nodes) => show("nodes", nodes.map(tile), "No node to show.");

function entries(title, map) {
  const pairs = Object.entries(map).sort();
  const list = pairs.flatMap(([key, value]) => [element("dt", key), element("dd", value)]);
  const summary = element("summary.faint", `${title} (${pairs.length})`);
  return pairs.length > 0 && element("details", summary, element("dl", ...list));
}

function residentRow(card, resident) {
  const notes = joined(
    card.driver ? "by a claim" : `container ${resident.container}`,
    resident.profile && `profile ${resident.profile}`,
    resident.reserved ? "reserved while it waits" : !resident.bound && "not yet bound",
  );
  return element(
    "tr",
    element(
      "td",
      element("span", podName(resident.pod)),
      element("div.faint", notes),
      entries("Labels", resident.labels),
      entries("Annotations", resident.annotations),
    ),
    element("td", memoryOf(card, resident)),
    element("td", computeOf(card, resident)),
    element("td", resident.queue),
    element("td", joined(String(resident.priority), resident.priorityClassName)),
  );
}

function cardSection(card) {
  const { used, capacity } = card;
  const facts = joined(
    modelName(card),
    isSized(card) && `${number(used.memoryMib)} of ${number(capacity.memoryMib)} MiB`,
    used.cores > 0 && `${computeOf(card, used)} of compute`,
    card.driver,
    card.claims.length > 0 && `claims ${card.claims.join(", ")}`,
    card.residents.length + card.claims.length === 0 && "idle",
  );
  const columns = ["Pod", "Memory", "Compute", "Queue", "Priority"];
  const table = element(
    "table",
    element("thead", element("tr", ...columns.map((title) => element("th", title)))),
    element("tbody", ...card.residents.map((resident) => residentRow(card, resident))),
  );
  return element(
    "section",
    element(
      "div.heading",
      element("h3", element("span", nameOf(card)), " ", element("span.warning", stateOf(card))),
      element("span.faint", facts),
    ),
    card.residents.length > 0 && table,
  );
}

function describe(node) {
  const resources = node.resources.map(
    ({ name, used, allocatable }) =>
      `${name} ${quantity(name, used)} of ${quantity(name, allocatable)}`,
  );
  const others = node.otherDevices.map(
    ({ driver, inUse, devices }) => `${driver} ${number(inUse)} of ${number(devices)}`,
  );
  return [
    element("p.faint", joined(node.cordoned && "cordoned", ...resources, ...others)),
    ...problemsOf(node),
    ...node.devices.map(cardSection),
  ];
}

/** Opens the dialog once `reading`, a promise of the node, has settled. */
export async function openNode(name, reading) {
  const body = await reading.then(describe, (error) => [element("p.danger", error.message)]);
  byId("detail-name").textContent = name;
  byId("detail-body").replaceChildren(...body);
  byId("detail").showModal();
}
