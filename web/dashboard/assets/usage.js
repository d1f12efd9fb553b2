// Plots what the queues held, deserved and borrowed, their waits and their lost work, day by day.

import { chosen, go } from "./address.js";
import { AWAITING_MS, ask } from "./ask.js";
import { byId, element, heading, keyed, part, show } from "./dom.js";
import { counted, duration, number, sum } from "./words.js";

const POLL_MS = 10_000;
const PERIODS = ["7", "90"];
const DEFAULT_DAYS = "30";

let askedFor;
let nextAsk = 0;

function seriesName({ queue, summedQueues }) {
  return summedQueues > 0 ? counted(summedQueues, "other queue") : queue || "(none)";
}

const colourOf = (series, position) => (series.summedQueues > 0 ? "others" : `series-${position}`);

const total = (values) => sum(values, (value) => value);

/** The least round number, from 1 up, that is not below `value` and whose half is round too. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * [1, 2, 3, 4, 6, 8, 10].find((multiple) => multiple * power >= value);
}

/** `marksOn` gives a day's marks. `top` is the end of the scale, in `unit`s. */
function plot({ key, title, note, top, unit = "" }, days, marksOn) {
  const ticks = [top, top / 2, 0].map((tick) => element("span", number(tick) + unit));
  const columns = days.map((_, day) => element("div.day", ...marksOn(day)));
  return keyed(
    key,
    element(
      "figure",
      element("figcaption", heading(element("h3", title), note)),
      element("div.ticks.faint", ...ticks),
      element("div.days", ...columns),
      element("div.dates.faint", element("span", days[0]), element("span", days.at(-1))),
    ),
  );
}

const mark = (kind, amount, top, title) => Object.assign(part(kind, amount, top), { title });

const highestStack = ({ days, series }, field) =>
  Math.max(...days.map((_, day) => sum(series, (one) => one[field][day])));

function stackedPlot(usage, field, title, highest = highestStack(usage, field)) {
  const { days, series } = usage;
  const top = roundUp(highest);
  const note = counted(
    sum(series, (one) => total(one[field])),
    "GPU-hour",
  );
  return plot({ key: field, title, note, top }, days, (day) =>
    series.map((one, position) => {
      const hours = one[field][day];
      const text = `${seriesName(one)}, ${days[day]}: ${counted(hours, "GPU-hour")}`;
      return hours > 0 && mark(`i.bar.${colourOf(one, position)}`, hours, top, text);
    }),
  );
}

// Means do not add up, so each queue has a dot.
function waitPlot({ days, series }) {
  const meanWait = (one, day) => one.waitSeconds[day] / (one.startedPods[day] || 1);
  const longest = Math.max(...series.flatMap((one) => days.map((_, day) => meanWait(one, day))));
  const [unit, seconds] = longest < 120 ? [" s", 1] : longest < 7200 ? [" min", 60] : [" h", 3600];
  const top = roundUp(longest / seconds);
  const pods = sum(series, (one) => total(one.startedPods));
  const waited = sum(series, (one) => total(one.waitSeconds));
  const note =
    pods > 0 ? `${duration(waited / pods)} over ${counted(pods, "pod")}` : "no pod started";
  return plot({ key: "wait", title: "Mean wait", note, top, unit }, days, (day) =>
    series.map((one, position) => {
      const [wait, started] = [meanWait(one, day), one.startedPods[day]];
      const text = `${seriesName(one)}, ${days[day]}: ${duration(wait)} over ${counted(started, "pod")}`;
      return started > 0 && mark(`i.dot.${colourOf(one, position)}`, wait / seconds, top, text);
    }),
  );
}

function describeUsage(usage) {
  if (usage.series.length === 0) return [];
  const legend = usage.series.map((one, position) =>
    element("span", element(`i.swatch.${colourOf(one, position)}`), seriesName(one)),
  );
  // These share a scale, so that they can be compared.
  const shares = [
    ["heldCardHours", "Held"],
    ["deservedCardHours", "Deserved"],
    ["borrowedCardHours", "Borrowed"],
  ];
  const highest = Math.max(...shares.map(([field]) => highestStack(usage, field)));
  return [
    element("div.legend", ...legend),
    ...shares.map(([field, title]) => stackedPlot(usage, field, title, highest)),
    waitPlot(usage),
    stackedPlot(usage, "lostCardHours", "Work lost"),
  ];
}

function whyEmpty({ isAwaited }, search) {
  if (isAwaited) return "Reading the history…";
  return search ? "No queue with usage matches." : "No usage is recorded for these days.";
}

/** Asks again if the choice has changed, or the last answer is old. */
export async function refreshUsage() {
  const period = PERIODS.includes(chosen("days")) ? chosen("days") : "";
  const parameters = { search: chosen("search"), days: period || DEFAULT_DAYS };
  const wanted = JSON.stringify(parameters);
  if (wanted === askedFor && performance.now() < nextAsk) return;
  [askedFor, nextAsk] = [wanted, performance.now() + POLL_MS];
  byId("days").value = period;
  // The page's banner tells of a command that does not answer.
  const usage = await ask("usage", parameters).catch(() => undefined);
  if (!usage || wanted !== askedFor) return;
  show(
    "usage",
    [usage.error && element("p.danger", usage.error), ...describeUsage(usage)],
    whyEmpty(usage, parameters.search),
  );
  if (!usage.isAwaited) return;
  nextAsk = 0;
  setTimeout(refreshUsage, AWAITING_MS);
}

byId("days").onchange = ({ target: { value: days } }) => go({ days });
