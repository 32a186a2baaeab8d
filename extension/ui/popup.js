// The toolbar's popup.

import { askWorker, make, nameOf, part, plain } from "./parts.js";

/** @typedef {import("../oversight.js").Overview} Overview */

const REFRESH_MS = 1000;
/** @type {Record<string, string>} */
const MEANINGS = {
  deny: "Agents cannot see this site.",
  read: "Agents can read here, but not click or type.",
  ask: "Agents can read here, and ask you before they act.",
  full: "Agents can act here without asking.",
};

/** @type {Overview} */
let shown;

/** @param {string} url */
const hostOf = (url) => (URL.canParse(url) && /^http/.test(url) ? new URL(url).host : url);

/** @type {(id: string, text: string) => void} */
const write = (id, text) => void (part(id).textContent = plain(text));

/** @type {(id: string, rows: HTMLElement[], ifNone: string) => void} */
const list = (id, rows, ifNone) => part(id).replaceChildren(...(rows.length ? rows : [make("li", "quiet", ifNone)]));

/** @type {(method: string, request?: object) => Promise<void>} */
const perform = (method, request) => askWorker(method, request).then(refresh);

/** @param {Overview} overview */
function drawSite({ current, description }) {
  const site = description?.site;
  write("host", site ? hostOf(current.url) : "No web page");
  const flags = Object.entries({ private: site?.private, locked: site?.locked, "GET only": site?.getOnly });
  part("level").replaceChildren(
    ...(site ? [make("span", `badge ${site.level}`, site.level)] : []),
    ...flags.filter(([, isSet]) => isSet).map(([flag]) => make("span", "badge", flag)),
  );
  write("meaning", site ? `${MEANINGS[site.level]} Rule: ${site.rule}` : "Agents work on web pages only.");
  part("hand").hidden = !current?.lent && (!site || site.level === "deny");
  write("hand", current?.lent ? "Take this tab back" : "Hand this tab to the agent");
}

/** @param {Overview["tabs"][number]} tab */
function tabRow({ id, title, url }) {
  const button = make("button", "small", "Take back");
  button.id = `take-${id}`;
  button.ariaLabel = plain(`Take back ${title}`);
  button.onclick = () => perform("takeBack", { tabId: id });
  return make(
    "li",
    "",
    make("div", "grow", make("div", "line", title), make("div", "line quiet", hostOf(url))),
    button,
  );
}

/** @param {import("../oversight.js").Decision} decision */
function decisionRow({ time, tool, origin, outcome }) {
  const what = make("div", "grow line", make("b", "", tool.replaceAll("_", " ")), ` ${hostOf(origin)}`);
  const word = outcome === "approval_pending" || outcome === "approval_required" ? "needs you" : "refused";
  const refusal = outcome === "allowed" ? [] : [make("span", "badge deny", word)];
  return make("li", "", what, ...refusal, make("time", "quiet", time.slice(11, 19)));
}

/** @param {Overview} overview */
function draw(overview) {
  const { paused, description, tabs } = overview;
  const decisions = description?.decisions ?? [];
  document.body.classList.toggle("paused", paused);
  write(
    "status",
    paused ? "Paused: no agent can read or act" : description ? "1 agent connected" : "No agent connected",
  );
  write("pause", paused ? "Resume" : "Pause all");
  part("idle").hidden = description !== null;
  part("site").hidden = part("agent").hidden = description === null;
  if (!description) return;
  drawSite(overview);
  write("name", nameOf(description.caller));
  write("folder", description.caller.folder);
  list("tabs", tabs.map(tabRow), "It has no tabs.");
  list("decisions", decisions.map(decisionRow), "Nothing yet.");
  part("reads").hidden = description.reads.length === 0;
  write(
    "sources",
    `It has read ${description.reads.map(hostOf).join(", ")}, so it asks before it sends text elsewhere.`,
  );
}

async function refresh() {
  const overview = await askWorker("overview", { windowId: (await chrome.windows.getCurrent()).id });
  if (JSON.stringify(overview) === JSON.stringify(shown)) return;
  const focused = document.activeElement?.id;
  draw((shown = overview));
  // Rows are made anew, and someone on the keyboard must not lose their place.
  if (focused) (document.getElementById(focused) ?? part("pause")).focus();
}

await refresh();
part("pause").onclick = () => perform("pause", { paused: !shown.paused });
part("hand").onclick = () => perform(shown.current.lent ? "takeBack" : "hand", { tabId: shown.current.id });
part("forget").onclick = () => perform("forgetReads");
setInterval(refresh, REFRESH_MS);
