// What the user sees of agents, and their means to stop them. These outlast the worker.

import { isConnected, send } from "./link.js";
import * as network from "./network.js";
import { own } from "./ownership.js";
import * as relay from "./relay.js";
import * as tabs from "./tabs.js";

/**
 * @typedef {{time: string, tool: string, origin: string, outcome: string}} Decision
 * @typedef {{level: string, rule: string, private: boolean, locked: boolean, getOnly: boolean}} Site
 * @typedef {import("./approvals.js").Caller} Caller
 * @typedef {{url: string, site: Site | null, caller: Caller, reads: string[], decisions: Decision[]}} Description
 * @typedef {Awaited<ReturnType<typeof overview>>} Overview
 */

const TIME_TO_DESCRIBE_MS = 1500;

export const state = {
  paused: false,
  /** @type {Set<number>} the tabs that the user has taken back */
  withdrawn: new Set(),
};
/** @type {Set<(description: Description) => void>} */
const awaited = new Set();

export const restored = Promise.all([chrome.storage.local.get("paused"), chrome.storage.session.get("withdrawn")]).then(
  ([{ paused }, { withdrawn }]) => {
    Object.assign(state, { paused: paused === true, withdrawn: new Set(/** @type {number[]} */ (withdrawn ?? [])) });
    showBadge();
  },
);

export function showBadge() {
  chrome.action.setBadgeText({ text: state.paused ? "II" : isConnected() ? "on" : "" });
  // Safari takes no colour as a string.
  chrome.action.setBadgeBackgroundColor({ color: state.paused ? [95, 99, 104, 255] : [180, 80, 14, 255] });
}

function save() {
  showBadge();
  return Promise.all([
    chrome.storage.local.set({ paused: state.paused }),
    chrome.storage.session.set({ withdrawn: [...state.withdrawn] }),
  ]);
}

/** @param {Description} description */
export async function describe(description) {
  for (const hear of awaited) hear(description);
}

/**
 * @param {string} url
 * @returns {Promise<Description | null>}
 */
function descriptionOf(url) {
  return new Promise((resolve) => {
    /** @type {(description: Description | null) => void} */
    const hear = (description) => {
      if (description && description.url !== url) return;
      awaited.delete(hear);
      resolve(description);
    };
    awaited.add(hear);
    setTimeout(hear, isConnected() ? TIME_TO_DESCRIBE_MS : 0, null);
    send({ method: "Popup.opened", params: { url } });
  });
}

/** @param {{windowId: number}} request */
export async function overview({ windowId }) {
  const all = await chrome.tabs.query({});
  /** @type {(tab: chrome.tabs.Tab) => {id: number, title: string, url: string, lent: boolean}} */
  const summary = ({ id = -1, title = "", url = "" }) => ({ id, title, url, lent: own.has(id) });
  const current = all.filter((tab) => tab.active && tab.windowId === windowId).map(summary)[0];
  const description = await descriptionOf(current?.url ?? "");
  return { paused: state.paused, current, description, tabs: all.map(summary).filter(({ lent }) => lent) };
}

/** @param {{paused: boolean}} request */
export function pause({ paused }) {
  state.paused = paused;
  if (paused) relay.detach();
  return save();
}

/** @param {{tabId: number}} request */
export function hand({ tabId }) {
  state.withdrawn.delete(tabId);
  relay.detach(tabId);
  tabs.adopt(tabId);
  send({ method: "Tabs.handed", params: { tabId } });
  return save();
}

/** @param {{tabId: number}} request */
export function takeBack({ tabId }) {
  state.withdrawn.add(tabId);
  send({ method: "Tabs.takenBack", params: { tabId } });
  relay.detach(tabId);
  network.release(tabId);
  tabs.disown(tabId);
  return save();
}

export async function forgetReads() {
  send({ method: "Popup.forgetReads", params: {} });
}
