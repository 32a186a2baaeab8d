// The agent's tabs stay in the background, in a group of their own where the browser has groups.

import { demandConsent, isWithheld } from "./consent.js";
import { send } from "./link.js";
import { disownAll, forget, openers, own, save, unused } from "./ownership.js";
import { isSafari } from "./platform.js";
import { attachEarly } from "./relay.js";
import { lastActs } from "./scripts.js";

const GROUP_TITLE = "valetkey";
const TIME_TO_LOAD_BLANK_MS = 1000;
const OPENS_AFTER_AN_ACT_MS = 2000;

/** @type {Set<number>} the tabs that the server wants to hear about */
export const watched = new Set();
/** @type {Map<number, number[]>} for each window, the tabs that were last in front, newest first */
const recentlyInFront = new Map();

/** @type {(method: string, tabId: number, params?: object) => void} */
export function report(method, tabId, params) {
  if (watched.has(tabId)) send({ method, params: { tabId, ...params } });
}

/** @param {Set<number>} hidden */
export async function list(hidden) {
  const [all, [front]] = await Promise.all([
    chrome.tabs.query({}),
    chrome.tabs.query({ active: true, lastFocusedWindow: true }),
  ]);
  return {
    tabs: all
      .filter(({ id = -1 }) => !hidden.has(id))
      .map(({ id = -1, url, pendingUrl, title }) => ({
        id,
        // The server hides a tab without an address. The front one is kept, so that reading it names the fix.
        url: isWithheld({ id, url }) && id !== front?.id ? "" : url || pendingUrl || "about:blank",
        title: title ?? "",
        empty: !url,
        front: id === front?.id,
        opener: openers.get(id),
      })),
  };
}

/** Groups are made one at a time, or two tabs opened together would each get one. */
let grouping = Promise.resolve();

/** @param {number} tabId */
function group(tabId) {
  if (!chrome.tabGroups) return;
  const join = async () => {
    const { windowId } = await chrome.tabs.get(tabId);
    const [existing] = await chrome.tabGroups.query({ windowId, title: GROUP_TITLE });
    const groupId = await chrome.tabs.group({
      tabIds: tabId,
      ...(existing ? { groupId: existing.id } : { createProperties: { windowId } }),
    });
    if (!existing) await chrome.tabGroups.update(groupId, { title: GROUP_TITLE, color: "orange" });
  };
  // A popup window has no tab strip to group in.
  return (grouping = grouping.then(join).catch(() => {}));
}

/**
 * News of the blank page's load must not be taken for that of the page that follows it.
 * @param {number} tabId
 */
async function untilLoaded(tabId) {
  const deadline = Date.now() + TIME_TO_LOAD_BLANK_MS;
  while ((await chrome.tabs.get(tabId)).status === "loading" && Date.now() < deadline) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

export async function open() {
  const [window] = await chrome.windows.getAll({ windowTypes: ["normal"] });
  const tab = window
    ? await chrome.tabs.create({ url: "about:blank", active: false })
    : (await chrome.windows.create({ url: "about:blank", focused: false }))?.tabs?.[0];
  if (tab?.id === undefined) throw new Error("the browser opened no tab");
  if (isSafari) {
    await untilLoaded(tab.id);
    unused.add(tab.id);
    await save();
  } else {
    await Promise.all([group(tab.id), chrome.tabs.update(tab.id, { autoDiscardable: false })]);
  }
  return { id: tab.id };
}

/** @param {{tabId: number, isOwn: boolean}} params */
export async function watch({ tabId, isOwn }) {
  const tab = await chrome.tabs.get(tabId);
  // The agent's own can still be sent elsewhere or closed.
  if (!isOwn) demandConsent(tab);
  watched.add(tabId);
  if (isOwn) own.add(tabId);
  else own.delete(tabId);
  await Promise.all([save(), noteTabsInFront()]);
  return { url: isWithheld(tab) ? "" : tab.url || "about:blank" };
}

/** @param {{tabId: number}} params */
export function close({ tabId }) {
  return chrome.tabs.remove(tabId);
}

/** @param {{tabId: number}} params */
export async function show({ tabId }) {
  const tab = await chrome.tabs.update(tabId, { active: true });
  if (tab) await chrome.windows.update(tab.windowId, { focused: true });
}

/** @param {number} tabId */
export function adopt(tabId) {
  watched.add(tabId);
  own.add(tabId);
  save();
  group(tabId);
}

/** @param {number} tabId */
export function disown(tabId) {
  watched.delete(tabId);
  forget(tabId);
  if (chrome.tabGroups) grouping = grouping.then(() => chrome.tabs.ungroup(tabId)).catch(() => {});
}

export function forgetAll() {
  watched.clear();
  disownAll();
}

async function noteTabsInFront() {
  for (const { id, windowId } of await chrome.tabs.query({ active: true })) {
    if (id !== undefined && !recentlyInFront.has(windowId)) recentlyInFront.set(windowId, [id]);
  }
}

/**
 * The browser brings a page's popup to the front, which the user did not ask for.
 * @param {number} popupId
 * @param {number} openerId
 */
async function giveFocusBack(popupId, openerId) {
  const [popup, opener] = await Promise.all([chrome.tabs.get(popupId), chrome.tabs.get(openerId)]);
  const before = recentlyInFront.get(opener.windowId)?.find((id) => id !== popupId);
  if (before === undefined || before === openerId) return;
  // A window of its own would take the focus again with every click, so the popup becomes a tab.
  if (popup.windowId !== opener.windowId) {
    if (!chrome.tabs.move) return;
    await chrome.tabs.move(popupId, { windowId: opener.windowId, index: -1 });
    // A tab that has changed windows draws nothing, and takes no clicks, until it has been shown there.
    await chrome.tabs.update(popupId, { active: true });
  }
  if ((await chrome.tabs.get(popupId)).active) await chrome.tabs.update(before, { active: true });
}

chrome.tabs.onActivated.addListener(({ tabId, windowId }) => {
  recentlyInFront.set(windowId, [tabId, ...(recentlyInFront.get(windowId) ?? [])].slice(0, 2));
});

/** @param {number} tabId */
function noteClosed(tabId) {
  report("Tabs.closed", tabId);
  for (const known of [watched, lastActs]) known.delete(tabId);
  forget(tabId);
}

chrome.tabs.onRemoved.addListener(noteClosed);
// Safari can give a tab a new id, after which the old one names nothing.
if (isSafari) chrome.tabs.onReplaced.addListener((_, replacedId) => noteClosed(replacedId));

/** @param {{sourceTabId: number, tabId: number}} details */
function noteOpened({ sourceTabId, tabId }) {
  if (!watched.has(sourceTabId)) return;
  if (own.has(sourceTabId)) attachEarly(tabId);
  openers.set(tabId, sourceTabId);
  save();
  report("Tabs.opened", sourceTabId, { opened: tabId });
  if (own.has(sourceTabId))
    giveFocusBack(tabId, sourceTabId)
      .catch(() => {})
      .then(() => group(tabId));
}

if (chrome.webNavigation.onCreatedNavigationTarget) {
  chrome.webNavigation.onCreatedNavigationTarget.addListener(noteOpened);
} else {
  // A tab that the user opens can name an opener too, and must not become the agent's.
  chrome.tabs.onCreated.addListener(({ id = -1, openerTabId = -1 }) => {
    const followsAct = Date.now() - (lastActs.get(openerTabId) ?? 0) < OPENS_AFTER_AN_ACT_MS;
    if (followsAct) noteOpened({ sourceTabId: openerTabId, tabId: id });
  });
}
