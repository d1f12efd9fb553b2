// Asks the command for a view of the cluster, and keeps the page in step with it.

import { byId } from "./dom.js";
import { showMap } from "./map.js";
import { openNode, showNodes } from "./nodes.js";
import {
  cardCount,
  pendingCount,
  showPending,
  showQueues,
  showStranded,
  showTotals,
} from "./panels.js";
import { joined, number } from "./words.js";

const POLL_MS = 1000;
const TYPING_MS = 120;

let view;
let viewIsFor = "";
let firstNode = 0;
let latestRequest = 0;
let timer;

// The search is in the address, so a view can be bookmarked.
byId("search").value = new URLSearchParams(location.search).get("search") ?? "";

async function ask(path, parameters) {
  const response = await fetch(`${path}?${new URLSearchParams(parameters)}`).catch(() => {
    throw new Error("berth dashboard does not answer. Start it again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const chooseNode = (name) => openNode(name, ask("api/node", { name }));

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

function problemOf({ error, overview }) {
  if (error) return `What you see is out of date: ${error}`;
  return overview.ready ? "" : "The engine is still waiting for a whole snapshot of the cluster.";
}

function showCounts() {
  const { overview, nodes, matchingCards, matchingNodes } = view;
  const outOf = (some, all) => (some < all ? `${number(some)} of ${number(all)}` : number(all));
  byId("card-count").textContent = outOf(matchingCards, cardCount(overview));
  byId("pending-count").textContent = outOf(overview.pendingPods.length, pendingCount(overview));
  const end = firstNode + nodes.length;
  const range =
    nodes.length < matchingNodes ? `${number(firstNode + 1)} to ${number(end)} of ` : "";
  byId("node-count").textContent = joined(
    range + number(matchingNodes),
    "a bar is a card's memory",
  );
  byId("pager").hidden = !range;
  byId("previous").disabled = firstNode === 0;
  byId("next").disabled = end >= matchingNodes;
}

function showView() {
  const { overview } = view;
  const time = overview.time && `as of ${new Date(overview.time).toLocaleTimeString()}`;
  byId("source").textContent = joined(view.source, time);
  showCounts();
  showTotals(overview);
  showNodes(view.nodes);
  showQueues(overview.queues);
  showPending(overview);
  showStranded(overview.stranded);
  showMap(view.map, chooseNode);
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  latestRequest += 1;
  timer = setTimeout(refresh, milliseconds);
}

// A hidden tab asks nothing, and then the command asks the engine nothing.
async function refresh() {
  if (document.hidden) return;
  const request = latestRequest;
  const search = byId("search").value;
  const wanted = `${firstNode} ${search}`;
  const have = wanted === viewIsFor ? view.reading : "";
  try {
    const answer = await ask("api/view", { search, first: firstNode, have });
    if (request !== latestRequest) return;
    if (!answer.unchanged) {
      [view, viewIsFor, firstNode] = [answer, wanted, answer.firstNode];
      showView();
    }
    showProblem(problemOf(view));
  } catch (error) {
    showProblem(error.message);
  }
  refreshIn(POLL_MS);
}

function turnPage(direction) {
  firstNode = Math.max(0, firstNode + direction * view.pageSize);
  refreshIn(0);
}

byId("search").oninput = ({ target: { value: search } }) => {
  firstNode = 0;
  history.replaceState(null, "", search ? `?${new URLSearchParams({ search })}` : ".");
  refreshIn(TYPING_MS);
};
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("nodes").onclick = ({ target }) => {
  const name = target.closest("article")?.querySelector(".node-name");
  if (name) chooseNode(name.textContent);
};
document.onvisibilitychange = () => refreshIn(0);

const redrawMap = () => view && showMap(view.map, chooseNode);
addEventListener("resize", redrawMap);
matchMedia("(prefers-color-scheme: dark)").onchange = redrawMap;

refreshIn(0);
