// Draws every card as one cell. Canvases stay quick where 40,000 elements would not.

import { byId, element, show, withVariable } from "./dom.js";
import { counted, sum } from "./words.js";

const OUT_OF_SERVICE = -1;

// A card gets the first shade whose `upTo` is not below its percentage.
const SHADES = [
  { upTo: OUT_OF_SERVICE, colour: "--closed", label: "out of service" },
  { upTo: 0, colour: "--idle", label: "idle" },
  { upTo: 33, colour: "--fill-1", label: "to 33%" },
  { upTo: 66, colour: "--fill-2", label: "to 66%" },
  { upTo: 99, colour: "--fill-3", label: "to 99%" },
  { upTo: 100, colour: "--fill-4", label: "full" },
  { upTo: Number.POSITIVE_INFINITY, colour: "--overbooked", label: "overbooked" },
];

// The side of a cell, in pixels, is what fits all cards in about this area.
const MAP_AREA = 200_000;
const SMALLEST_CELL = 3;
const LARGEST_CELL = 24;
const UNMATCHED_OPACITY = 0.15;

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
      cell - cellGap,
    ],
    nodeAt: (x, y) => nodes[Math.floor(y / blockHeight) * perRow + Math.floor(x / blockWidth)],
  };
}

function paint(nodes, layout, colours) {
  const canvas = element("canvas");
  canvas.width = layout.width * devicePixelRatio;
  canvas.height = layout.height * devicePixelRatio;
  canvas.style.width = `${layout.width}px`;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  nodes.forEach((node, position) => {
    node.percents.forEach((percent, card) => {
      pen.fillStyle = colours[SHADES.findIndex((shade) => percent <= shade.upTo)];
      pen.globalAlpha = node.matches[card] === false ? UNMATCHED_OPACITY : 1;
      pen.fillRect(...layout.cellOf(position, card));
    });
  });
  return canvas;
}

function showTooltip(node, event) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !node;
  if (!node) return;
  const cards = node.percents.map((percent) =>
    percent === OUT_OF_SERVICE ? "out" : `${percent}%`,
  );
  tooltip.replaceChildren(element("strong", node.name), element("div", cards.join(" ")));
  tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20)}px`;
  tooltip.style.top = `${event.clientY + 16}px`;
}

// Returns the colours as the browser resolved them, which a canvas needs.
function showLegend() {
  const swatch = (shade) => withVariable(element("i.swatch"), "--colour", `var(${shade.colour})`);
  show(
    "map-legend",
    SHADES.map((shade) => element("span", swatch(shade), shade.label)),
  );
  const swatches = [...byId("map-legend").querySelectorAll(".swatch")];
  return swatches.map((shown) => getComputedStyle(shown).backgroundColor);
}

export function showMap(groups, onChoose) {
  const colours = showLegend();
  const fitting = Math.floor(Math.sqrt(MAP_AREA / sum(groups, cardsOf)));
  const cell = Math.max(SMALLEST_CELL, Math.min(LARGEST_CELL, fitting));
  const sections = groups.map((group) => {
    const layout = layOut(group.nodes, cell, byId("map").clientWidth);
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
    const title = element("span", group.model || "Unknown model");
    return element("div", element("h3", title, " ", element("span.faint", size)), canvas);
  });
  byId("map").replaceChildren(...sections);
}
