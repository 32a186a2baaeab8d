// The agent's tabs stay in the background, in a group of their own.

import { send } from "./link.js";
import { attachEarly } from "./relay.js";
import { inject } from "./scripts.js";

const GROUP_TITLE = "valetkey";

/** @type {Set<number>} the tabs that the server wants to hear about */
export const watched = new Set();
/** @type {Set<number>} those of them that the agent opened or was handed */
export const own = new Set();
/** @type {Map<number, number>} */
export const openers = new Map();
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
        url: url || pendingUrl || "about:blank",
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

export async function open() {
  const [window] = await chrome.windows.getAll({ windowTypes: ["normal"] });
  const tab = window
    ? await chrome.tabs.create({ url: "about:blank", active: false })
    : (await chrome.windows.create({ url: "about:blank", focused: false }))?.tabs?.[0];
  if (tab?.id === undefined) throw new Error("the browser opened no tab");
  await Promise.all([group(tab.id), chrome.tabs.update(tab.id, { autoDiscardable: false })]);
  return { id: tab.id };
}

/** @param {{tabId: number, isOwn: boolean}} params */
export async function watch({ tabId, isOwn }) {
  const { url } = await chrome.tabs.get(tabId);
  watched.add(tabId);
  if (isOwn) own.add(tabId);
  await noteTabsInFront();
  return { url: url || "about:blank" };
}

/** @param {{tabId: number, url: string}} params */
export async function navigate({ tabId, url }) {
  await chrome.tabs.update(tabId, { url });
}

/** @param {{tabId: number}} params */
export function back({ tabId }) {
  return chrome.tabs.goBack(tabId);
}

/** @param {{tabId: number}} params */
export function close({ tabId }) {
  return chrome.tabs.remove(tabId);
}

/** @param {number} tabId */
export function adopt(tabId) {
  watched.add(tabId);
  own.add(tabId);
  group(tabId);
}

/** @param {number} tabId */
export function disown(tabId) {
  for (const known of [watched, own, openers]) known.delete(tabId);
  grouping = grouping.then(() => chrome.tabs.ungroup(tabId)).catch(() => {});
}

export function forgetAll() {
  watched.clear();
  own.clear();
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
    await chrome.tabs.move(popupId, { windowId: opener.windowId, index: -1 });
    // A tab that has changed windows draws nothing, and takes no clicks, until it has been shown there.
    await chrome.tabs.update(popupId, { active: true });
  }
  if ((await chrome.tabs.get(popupId)).active) await chrome.tabs.update(before, { active: true });
}

chrome.tabs.onActivated.addListener(({ tabId, windowId }) => {
  recentlyInFront.set(windowId, [tabId, ...(recentlyInFront.get(windowId) ?? [])].slice(0, 2));
});

chrome.tabs.onRemoved.addListener((tabId) => {
  report("Tabs.closed", tabId);
  for (const known of [watched, own, openers]) known.delete(tabId);
});

chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) => {
  if (!watched.has(sourceTabId)) return;
  if (own.has(sourceTabId)) attachEarly(tabId);
  openers.set(tabId, sourceTabId);
  report("Tabs.opened", sourceTabId, { opened: tabId });
  if (own.has(sourceTabId))
    giveFocusBack(tabId, sourceTabId)
      .catch(() => {})
      .then(() => group(tabId));
});

chrome.webNavigation.onBeforeNavigate.addListener(({ tabId, frameId }) => {
  if (frameId === 0) report("Tabs.leaving", tabId);
});

chrome.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) => {
  if (frameId === 0) report("Tabs.arrived", tabId, { url });
  // The earlier the script is there, the fewer of the page's listeners come before its own.
  if (own.has(tabId)) inject({ tabId, frameId }).catch(() => {});
});

chrome.webNavigation.onErrorOccurred.addListener(({ tabId, frameId, error }) => {
  if (frameId === 0) report("Tabs.failed", tabId, { error });
});
