// Asks the command for the view that the address names, and keeps the page in step with it.

import { amend, chosen, followAddress, go } from "./address.js";
import { AWAITING_MS, ask } from "./ask.js";
import { refreshDetail, showChosenDetail } from "./detail.js";
import { byId, keyed, show } from "./dom.js";
import { showMap } from "./map.js";
import { showNodes } from "./nodes.js";
import { cardCount, pendingCount, showPending, showStranded, showTotals } from "./panels.js";
import { showQueues } from "./queues.js";
import { refreshUsage } from "./usage.js";
import { joined, number } from "./words.js";

const POLL_MS = 1000;
const TYPING_MS = 60;
const VIEW_KEYS = ["search", "group", "page", "pending"];
const LABEL = "label:";

let view;
let viewIsFor = "";
let latestRequest = 0;
let timer;

// The dialog has a copy, as it covers the page's.
function showProblem(text) {
  for (const banner of document.querySelectorAll(".problem")) {
    if (banner.textContent !== text) banner.textContent = text;
    banner.hidden = !text;
  }
}

function problemOf(error) {
  if (error) return `What you see is out of date: ${error}`;
  if (view.overview.ready) return "";
  return "The engine is still waiting for a whole snapshot of the cluster.";
}

// Returns the words for which part of the list is shown.
function showPager(id, key, page) {
  const isPart = page.end - page.begin < page.total;
  const [previous, next] = byId(id).children;
  const turnTo = (wanted) => () => go({ [key]: wanted > 1 && wanted });
  byId(id).hidden = !isPart;
  Object.assign(previous, { disabled: page.begin === 0, onclick: turnTo(page.number - 1) });
  Object.assign(next, { disabled: page.end === page.total, onclick: turnTo(page.number + 1) });
  const range = isPart ? `${number(page.begin + 1)} to ${number(page.end)} of ` : "";
  return range + number(page.total);
}

function showCounts() {
  const { overview, matchingCards, searchedPendingPods } = view;
  const cards = cardCount(overview);
  byId("card-count").textContent =
    (matchingCards < cards ? `${number(matchingCards)} of ` : "") + number(cards);
  byId("node-count").textContent = joined(
    showPager("node-pager", "page", view.nodePage),
    "a bar is a card's memory or compute",
  );
  byId("pending-count").textContent = joined(
    showPager("pending-pager", "pending", view.pendingPage),
    searchedPendingPods < pendingCount(overview) &&
      `among the first ${number(searchedPendingPods)}`,
  );
}

function showGroups() {
  const group = chosen("group");
  const labels = new Set(view.nodeLabels);
  if (group.startsWith(LABEL)) labels.add(group.slice(LABEL.length));
  const options = [
    ["model", ""],
    [group ? "rack" : "rack or label", "rack"],
    ...[...labels].map((key) => [`label ${key}`, LABEL + key]),
  ];
  show(
    "group",
    options.map(([text, value]) => keyed(value, new Option(text, value))),
  );
  byId("group").value = group;
}

function drawMap() {
  if (!view) return;
  const group = view.awaitsMembership ? "" : chosen("group");
  const unnamed = group === "rack" ? "In no rack" : "Without the label";
  byId("map").classList.toggle("grouped", group !== "");
  byId("map").ariaBusy = String(view.awaitsMembership);
  showMap(view.map, group ? unnamed : "Unknown model", (node) => go({ node }));
}

function showView() {
  const { overview } = view;
  const time = overview.time && `as of ${new Date(overview.time).toLocaleTimeString()}`;
  byId("source").textContent = joined(view.source, time);
  showCounts();
  showGroups();
  showTotals(overview);
  showNodes(view.nodes);
  showQueues(overview.queues);
  showPending(overview);
  showStranded(overview.stranded);
  drawMap();
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  latestRequest += 1;
  timer = setTimeout(refresh, milliseconds);
}

// A hidden tab asks nothing, and then the command asks the engine nothing.
async function refresh() {
  if (document.hidden) return;
  refreshUsage();
  const request = latestRequest;
  const parameters = Object.fromEntries(VIEW_KEYS.map((key) => [key, chosen(key)]));
  const wanted = JSON.stringify(parameters);
  const have = wanted === viewIsFor ? view.reading : "";
  try {
    const answer = await ask("view", { ...parameters, have }, showProblem);
    if (request !== latestRequest) return;
    if (!answer.unchanged) {
      if (view && answer.reading !== view.reading) refreshDetail();
      [view, viewIsFor] = [answer, wanted];
      showView();
    }
    byId("results").ariaBusy = "false";
    showProblem(problemOf(answer.error));
  } catch (error) {
    showProblem(error.message);
  }
  refreshIn(view?.awaitsMembership ? AWAITING_MS : POLL_MS);
}

byId("search").oninput = ({ target: { value: search } }) => {
  amend({ search, page: "", pending: "" });
  byId("results").ariaBusy = "true";
  refreshIn(TYPING_MS);
};
byId("group").onchange = ({ target: { value: group } }) => go({ group });
byId("pending-pager").onclick = () => byId("pending").scrollTo(0, 0);
byId("nodes").onclick = ({ target }) => {
  if (!target.closest("a")) target.closest("article")?.querySelector("a").click();
};
document.onvisibilitychange = () => refreshIn(0);
addEventListener("resize", drawMap);
matchMedia("(prefers-color-scheme: dark)").onchange = drawMap;

followAddress(() => {
  byId("search").value = chosen("search");
  showChosenDetail();
  refreshIn(0);
});
