// Starting downloads, and telling the server of those that belong to its tabs.

import { send } from "./link.js";
import { openers } from "./ownership.js";
import { report, watched } from "./tabs.js";

const MOST_AWAITED = 20;

/** @type {Map<string, {popup: number, opener: number}>} by the address that an empty popup is waiting for */
const awaited = new Map();
/** @type {Set<number>} */
const emptyPopups = new Set();

/** @param {{url: string, name: string}} params */
export async function begin({ url, name }) {
  // The browser refuses a name that has a folder or an odd sign in it.
  const filename = name.replace(/[^\p{L}\p{N} ._-]|^[. ]+|[. ]+$/gu, "_") || undefined;
  await chrome.downloads.download({ url, filename, saveAs: false });
}

/** @param {{tabId: number, url: string}} details */
function expect({ tabId, url }) {
  const opener = openers.get(tabId);
  if (opener !== undefined && emptyPopups.has(tabId)) awaited.set(url, { popup: tabId, opener });
  if (awaited.size > MOST_AWAITED) awaited.delete([...awaited.keys()][0]);
}

chrome.webNavigation.onCreatedNavigationTarget?.addListener((details) => {
  if (openers.has(details.tabId)) emptyPopups.add(details.tabId);
  expect(details);
});

chrome.webNavigation.onBeforeNavigate.addListener(expect);

chrome.webNavigation.onCommitted.addListener(({ tabId, url }) => {
  if (url === "about:blank" || !emptyPopups.delete(tabId)) return;
  for (const [address, { popup }] of awaited) if (popup === tabId) awaited.delete(address);
});

chrome.tabs.onRemoved.addListener((tabId) => emptyPopups.delete(tabId));

// A tab that was opened for a file closes at once, so the download is its opener's.
chrome.downloads?.onCreated.addListener(({ url }) => {
  const opener = awaited.get(url)?.opener;
  if (awaited.delete(url) && opener !== undefined) report("Tabs.downloading", opener, { url });
});

chrome.downloads?.onChanged.addListener(async ({ id, state }) => {
  if (!watched.size || !state || state.current === "in_progress") return;
  const [{ url, finalUrl, filename }] = await chrome.downloads.search({ id });
  send({
    method: "Downloads.ended",
    params: { urls: [url, finalUrl], path: state.current === "complete" ? filename : null },
  });
});
