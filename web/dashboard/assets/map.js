// Draws every card as one cell. Canvases stay quick where 40,000 elements would not.

import { byId, element, show, withVariable } from "./dom.js";
import { counted, sum } from "./words.js";

const FULL = 100;

export const isOverbooked = (percent) => percent > FULL;

// A card gets the first shade whose `upTo` is not below its percentage.
const SHADES = [
  { upTo: 0, colour: "--unused", label: "idle" },
  { upTo: 33, colour: "--fill-1", label: "to 33%" },
  { upTo: 66, colour: "--fill-2", label: "to 66%" },
  { upTo: 99, colour: "--fill-3", label: "to 99%" },
  { upTo: FULL, colour: "--fill-4", label: "full" },
  { upTo: Number.POSITIVE_INFINITY, colour: "--overbooked", label: "overbooked" },
];
const OUT_OF_SERVICE = { colour: "--closed", label: "out of service" };
const UNMATCHED = { colour: "--idle", label: "no match" };

// The side of a cell, in pixels, is what fits all cards in about this area.
const MAP_AREA = 200_000;
const SMALLEST_CELL = 3;
const LARGEST_CELL = 24;

const cardsOf = (group) => sum(group.nodes, (node) => node.percents.length);

// Each node is a block of cells, and the blocks run in rows.
function layOut(nodes, cell, room) {
  const mostCards = nodes.reduce((most, node) => Math.max(most, node.percents.length), 1);
  const across = Math.min(mostCards, mostCards > 8 ? 8 : 4);
  const [cellGap, blockGap] = cell > 4 ? [1, Math.ceil(cell / 3)] : [0, 1];
  const blockWidth = across * cell + blockGap;
  const blockHeight = Math.ceil(mostCards / across) * cell + blockGap;
  const perRow = Math.max(1, Math.min(nodes.length, Math.floor(room / blockWidth)));
  return {
    width: perRow * blockWidth,
    height: Math.ceil(nodes.length / perRow) * blockHeight,
    cellOf: (node, card) => [
      (node % perRow) * blockWidth + (card % across) * cell,
      Math.floor(node / perRow) * blockHeight + Math.floor(card / across) * cell,
      cell - cellGap,
    ],
    nodeAt: (x, y) => nodes[Math.floor(y / blockHeight) * perRow + Math.floor(x / blockWidth)],
  };
}

function paintCard(pen, colours, node, card, [x, y, side]) {
  const fill = (shade, ...rectangle) => {
    pen.fillStyle = colours.get(shade);
    pen.fillRect(...rectangle);
  };
  if (node.matches[card] === false) {
    // Smaller as well as grey, so that a match of any shade stands out.
    const inset = Math.floor(side / 3);
    fill(UNMATCHED, x + inset, y + inset, side - 2 * inset, side - 2 * inset);
    return;
  }
  const percent = node.percents[card];
  const shade = SHADES.find(({ upTo }) => percent <= upTo);
  fill(shade, x, y, side, side);
  if (!node.outOfService.includes(card)) return;
  const top = isOverbooked(percent) ? Math.ceil(side / 2) : 0;
  fill(OUT_OF_SERVICE, x, y + top, side, side - top);
}

function paint(nodes, layout, colours) {
  const canvas = element("canvas");
  canvas.width = layout.width * devicePixelRatio;
  canvas.height = layout.height * devicePixelRatio;
  canvas.style.width = `${layout.width}px`;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  nodes.forEach((node, position) => {
    for (const card of node.percents.keys()) {
      paintCard(pen, colours, node, card, layout.cellOf(position, card));
    }
  });
  return canvas;
}

function showTooltip(node, event) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !node;
  if (!node) return;
  const cards = node.percents.map(
    (percent, card) => `${percent}%${node.outOfService.includes(card) ? "\u00a0(out)" : ""}`,
  );
  tooltip.replaceChildren(element("strong", node.name), element("div", cards.join(" ")));
  tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20)}px`;
  tooltip.style.top = `${event.clientY + 16}px`;
}

// Returns the colours as the browser resolved them, which a canvas needs.
function showLegend(isSearched) {
  const shades = [...SHADES, OUT_OF_SERVICE, ...(isSearched ? [UNMATCHED] : [])];
  const swatch = (shade) => withVariable(element("i.swatch"), "--colour", `var(${shade.colour})`);
  byId("map-legend").classList.toggle("searched", isSearched);
  show(
    "map-legend",
    shades.map((shade) => element("span", swatch(shade), shade.label)),
  );
  const swatches = byId("map-legend").querySelectorAll(".swatch");
  return new Map(shades.map((shade, i) => [shade, getComputedStyle(swatches[i]).backgroundColor]));
}

/** `unnamed` is the title of the nodes that are in no group. */
export function showMap(groups, unnamed, onChoose) {
  const colours = showLegend(groups[0]?.nodes[0].matches.length > 0);
  const room = byId("map").clientWidth;
  const fitting = Math.floor(Math.sqrt(MAP_AREA / sum(groups, cardsOf)));
  const cell = Math.max(SMALLEST_CELL, Math.min(LARGEST_CELL, fitting));
  const sections = groups.map((group) => {
    const layout = layOut(group.nodes, cell, room);
    const canvas = paint(group.nodes, layout, colours);
    const size = `${counted(cardsOf(group), "card")} on ${counted(group.nodes.length, "node")}`;
    canvas.role = "img";
    canvas.ariaLabel = `${size}. The list of nodes below has the same as text.`;
    const nodeUnder = (event) => layout.nodeAt(event.offsetX, event.offsetY);
    canvas.onmousemove = (event) => showTooltip(nodeUnder(event), event);
    canvas.onmouseleave = () => showTooltip();
    canvas.onclick = (event) => {
      showTooltip();
      if (nodeUnder(event)) onChoose(nodeUnder(event).name);
    };
    const title = element("span", group.name || unnamed);
    return element("div", element("h3", title, " ", element("span.faint", size)), canvas);
  });
  byId("map").replaceChildren(...sections);
}
