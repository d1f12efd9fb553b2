// Shows a job: why it waits or is where it is, its members and its evictions.

import { link } from "./address.js";
import { element, heading, keyed, row, table } from "./dom.js";
import { enumWords, joined, number, podName } from "./words.js";

const section = (key, title, note, ...content) =>
  content.some(Boolean) &&
  keyed(key, element("section", heading(element("h3", title), note), ...content));

const podLink = (pod) => link("a", "pod", podName(pod));

const nodeLink = (name) => name && link("a", "node", name);

function nearMissRow({ node, reason, inTheWay }) {
  const pods = inTheWay.map(({ pod, reserved }) =>
    element("div", podLink(pod), reserved && " (reserved)"),
  );
  return row(node, [nodeLink(node), element("div.faint", reason)], element("div", ...pods));
}

function describeDiagnosis(diagnosis) {
  const { pod, state, reason, request, queue, priority, unchecked } = diagnosis;
  const facts = joined(
    request && `asks for ${request}`,
    queue && `queue ${queue}`,
    request && `priority ${priority}`,
    unchecked && `unchecked: ${unchecked}`,
  );
  const remedies = diagnosis.remedies.map(({ change, node }) =>
    row(`${change} ${node}`, [change], nodeLink(node)),
  );
  return [
    section(
      "diagnosis",
      "Diagnosis",
      joined(podName(pod), enumWords(state)),
      element("p", reason),
      element("p.faint", facts),
    ),
    section("remedies", "Any one of these would start it", "", table(["Change", "Node"], remedies)),
    section(
      "near misses",
      "What comes nearest",
      "",
      table(["Node", "Pods in the way"], diagnosis.nearMisses.map(nearMissRow)),
    ),
  ];
}

function describeMembers({ members, placed, waiting }) {
  const rows = members.map(({ pod, node }) =>
    row(podName(pod), [podLink(pod)], nodeLink(node) || "none yet"),
  );
  const counts = joined(
    `${number(placed)} placed`,
    `${number(waiting)} pending`,
    members.length < placed + waiting && `the first ${number(members.length)} are listed`,
  );
  return section("members", "Members", counts, table(["Pod", "Node"], rows));
}

function describeEvictions({ evictions }) {
  const rows = evictions.map(({ eviction, node, time }) =>
    row(
      `${podName(eviction)} ${time}`,
      [element("span", podName(eviction)), element("div.faint", eviction.reason)],
      nodeLink(node),
      time && new Date(time).toLocaleString(),
    ),
  );
  return section(
    "evictions",
    "Evictions",
    "of it, or for it",
    table(["Pod", "From", "When"], rows),
  );
}

export const describeJob = (job) => [
  job.error && element("p.danger", job.error),
  ...(job.diagnosis ? describeDiagnosis(job.diagnosis) : []),
  describeMembers(job.inventory),
  describeEvictions(job.inventory),
];
