// `get_only`: the browser's network rules for one of the agent's tabs.

/** @typedef {{blocks: boolean, urls: string, site: string}} WriteRule the least specific first */

const EVERY_TYPE = Object.values(chrome.declarativeNetRequest.ResourceType);
// A popup's first request is sent before the popup has rules, so the page may open none.
const WITHOUT_POPUPS = "sandbox allow-scripts allow-same-origin allow-forms allow-modals allow-downloads";

/** Rules have ids of their own, so changes are made one at a time. */
let changing = Promise.resolve();

/** @type {(regex: string) => {regexFilter: string}} */
const filter = (regex) => ({ regexFilter: regex.replace(/[^!-~]+/gu, encodeURI) });

/**
 * @param {WriteRule[]} writes
 * @param {string[]} hosts whose documents may write nowhere
 * @returns {{priority: number, action: object, condition: object}[]}
 */
function rulesFor(writes, hosts) {
  /** @type {(condition: object, type: string, priority: number) => ReturnType<typeof rulesFor>} */
  const onWrites = (condition, type, priority) =>
    [
      { resourceTypes: EVERY_TYPE, excludedRequestMethods: ["get", "head", "options"] },
      { resourceTypes: ["websocket", "webtransport"] },
    ].map((kind) => ({ priority, action: { type }, condition: { ...condition, ...kind } }));
  const header = { header: "Content-Security-Policy", operation: "append", value: WITHOUT_POPUPS };
  const sites = new Set(writes.filter(({ blocks }) => blocks).map(({ site }) => site));
  return [
    ...(hosts.length ? onWrites({ initiatorDomains: hosts }, "block", 1) : []),
    ...writes.flatMap(({ blocks, urls }, at) => onWrites(filter(urls), blocks ? "block" : "allow", at + 2)),
    ...[...sites].map((site) => ({
      priority: writes.length + 2,
      action: { type: "modifyHeaders", responseHeaders: [header] },
      condition: { ...filter(site), resourceTypes: ["main_frame", "sub_frame"] },
    })),
  ];
}

/**
 * @param {(tabId: number) => boolean} isReplaced
 * @param {object[]} added
 */
function replace(isReplaced, added) {
  const change = async () => {
    const present = await chrome.declarativeNetRequest.getSessionRules();
    const first = Math.max(0, ...present.map(({ id }) => id)) + 1;
    await chrome.declarativeNetRequest.updateSessionRules({
      removeRuleIds: present.filter(({ condition }) => condition.tabIds?.some(isReplaced)).map(({ id }) => id),
      addRules: added.map((rule, at) => /** @type {chrome.declarativeNetRequest.Rule} */ ({ ...rule, id: first + at })),
    });
  };
  const changed = changing.then(change);
  changing = changed.catch(() => {});
  return changed;
}

/** @param {{tabId: number, writes: WriteRule[] | null, hosts: string[]}} params */
export function confine({ tabId, writes, hosts }) {
  const rules = writes ? rulesFor(writes, hosts) : [];
  return replace(
    (id) => id === tabId,
    rules.map((rule) => ({ ...rule, condition: { ...rule.condition, tabIds: [tabId] } })),
  );
}

/** @param {number} [tabId] all tabs, if it is left out */
export function release(tabId) {
  replace((id) => tabId === undefined || id === tabId, []).catch(() => {});
}

chrome.tabs.onRemoved.addListener((tabId) => release(tabId));
