// Whose each tab is. The browser may suspend the background script, so this is kept in `storage.session`.

/** @type {Set<number>} the tabs that the agent opened or was handed */
export const own = new Set();
/** @type {Map<number, number>} */
export const openers = new Map();
/** @type {Set<number>} the tabs that were opened blank, and have been sent nowhere since */
export const unused = new Set();

/** @typedef {{own: number[], openers: [number, number][], unused: number[]}} Saved */

export const restored = chrome.storage.session.get("ownership").then(({ ownership }) => {
  const saved = /** @type {Saved | undefined} */ (ownership);
  for (const tabId of saved?.own ?? []) own.add(tabId);
  for (const [tabId, opener] of saved?.openers ?? []) openers.set(tabId, opener);
  for (const tabId of saved?.unused ?? []) unused.add(tabId);
});

export async function save() {
  await restored;
  await chrome.storage.session.set({ ownership: { own: [...own], openers: [...openers], unused: [...unused] } });
}

/** @param {number} tabId */
export async function forget(tabId) {
  await restored;
  if ([own, openers, unused].filter((known) => known.delete(tabId)).length) await save();
}

/** Without a server, no tab is an agent's. */
export async function disownAll() {
  await restored;
  if (!own.size) return;
  own.clear();
  await save();
}
