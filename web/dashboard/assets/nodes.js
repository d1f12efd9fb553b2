// Shows the pods on each card: as tiles for a page of nodes, and as tables for one node.

import { link } from "./address.js";
import { element, heading, keyed, part, row, show, table } from "./dom.js";
import { isOverbooked } from "./map.js";
import { enumWords, joined, modelName, number, percent, podName, quantity } from "./words.js";

const stateOf = (card) => card.state !== "STATE_IN_SERVICE" && enumWords(card.state);

const isClaimedAlone = (card) => card.residents.length === 0 && card.claims.length > 0;

const isWhole = (card) => card.plain && !card.parts;

// The kubelet picks among plain cards, so their ids are unknown.
const nameOf = (card) => card.id || card.parts || "Plain card";

const isSized = (card) => !isWhole(card) && card.capacity.memoryMib > 0;

const memoryOf = (card, { memoryMib }) =>
  isWhole(card) ? "all" : memoryMib > 0 && `${number(memoryMib)}\u00a0MiB`;

// Vendors count compute in units of their own.
const computeOf = (card, { cores }) => cores > 0 && percent(cores, card.capacity.cores);

// A bar shows what the card has less left of, as the map does.
function extentOf(card, resident) {
  const { used, capacity } = card;
  const computeIsFuller = used.cores * capacity.memoryMib > used.memoryMib * capacity.cores;
  if (isSized(card) && !computeIsFuller) return [resident.memoryMib, capacity.memoryMib];
  const byCompute = resident.cores > 0 || isSized(card);
  return byCompute ? [resident.cores, capacity.cores] : [1, capacity.slots];
}

const marksOf = (card, percentFull) => [
  isOverbooked(percentFull) && element("span.state.overbooked", "overbooked"),
  stateOf(card) && element("span.state", stateOf(card)),
];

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

function cardRow(card, percentFull, isMatch) {
  const match = isMatch ? ".matched" : ".unmatched";
  return element(
    `div.card${isMatch === undefined ? "" : match}`,
    element("span.faint", String(card.index)),
    element(
      "div.residents",
      ...card.residents.map((resident) => residentSegment(card, resident)),
      ...marksOf(card, percentFull),
      isClaimedAlone(card) && element("span.state", "claimed, with no pod"),
    ),
  );
}

function tile({ node, cells }) {
  const models = [...new Set(node.devices.map(modelName))].join(", ") || "no cards";
  const article = element(
    "article",
    heading(link("a.node-name", "node", node.name), joined(node.cordoned && "cordoned", models)),
    ...node.devices.map((card, i) => cardRow(card, cells.percents[i], cells.matches[i])),
    ...problemsOf(node),
  );
  return keyed(node.name, article);
}

export const showNodes = (nodes) => show("nodes", nodes.map(tile), "No node to show.");

function entries(title, map) {
  const pairs = Object.entries(map).sort();
  const list = pairs.flatMap(([key, value]) => [element("dt", key), element("dd", value)]);
  const summary = element("summary.faint", `${title} (${pairs.length})`);
  return pairs.length > 0 && keyed(title, element("details", summary, element("dl", ...list)));
}

function residentRow(card, resident) {
  const notes = joined(
    card.driver ? "by a claim" : `container ${resident.container}`,
    resident.profile && `profile ${resident.profile}`,
    resident.reserved ? "reserved while it waits" : !resident.bound && "not yet bound",
  );
  const name = podName(resident.pod);
  return row(
    `${name} ${resident.container}`,
    [
      link("a", "pod", name),
      element("div.faint", notes),
      entries("Labels", resident.labels),
      entries("Annotations", resident.annotations),
    ],
    memoryOf(card, resident),
    computeOf(card, resident),
    resident.queue,
    joined(String(resident.priority), resident.priorityClassName),
  );
}

function cardSection(card, percentFull) {
  const { used, capacity } = card;
  const facts = joined(
    modelName(card),
    isSized(card) && `${number(used.memoryMib)} of ${number(capacity.memoryMib)} MiB`,
    used.cores > 0 && `${computeOf(card, used)} of compute`,
    card.driver,
    card.claims.length > 0 && `claims ${card.claims.join(", ")}`,
    card.residents.length + card.claims.length === 0 && "idle",
  );
  const title = element("h3", element("span", nameOf(card)), ...marksOf(card, percentFull));
  const rows = card.residents.map((resident) => residentRow(card, resident));
  return element(
    "section",
    heading(title, facts),
    table(["Pod", "Memory", "Compute", "Queue", "Priority"], rows),
  );
}

export function describeNode({ node, cells }) {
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
    ...node.devices.map((card, i) => cardSection(card, cells.percents[i])),
  ];
}
