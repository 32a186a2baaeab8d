// Runs before the extension's scripts, and takes from Chromium what MDN's compatibility data says
// that Safari lacks. The user has not allowed the extension on other.test until `consent()`.
/* global chrome, navigator */

const { tabs, webNavigation, scripting } = chrome;
const remove = (from, ...names) => names.forEach((name) => Object.defineProperty(from, name, { value: undefined }));
remove(tabs, "group", "ungroup", "move");
remove(webNavigation, "onCreatedNavigationTarget", "onHistoryStateUpdated", "onReferenceFragmentUpdated");
remove(navigator, "userAgentData");

let withheld = /^about:|^chrome:|\/\/other\.test/;
globalThis.consent = () => (withheld = /^about:|^chrome:/);

const isOpen = (url) => url && !withheld.test(url);
const seen = (it) => it && { ...it, pendingUrl: undefined, ...(isOpen(it.url) ? {} : { url: "", title: "" }) };

function wrap(api, name, around) {
  const real = api[name].bind(api);
  api[name] = (...given) => around(real, ...given);
}

const realTab = tabs.get.bind(tabs);
wrap(tabs, "get", async (get, id) => seen(await get(id)));
wrap(tabs, "query", async (query, filter) => (await query(filter)).map(seen));
wrap(webNavigation, "getFrame", async (get, frame) => seen(await get(frame)));
wrap(tabs, "update", async (update, id, changes) => {
  if ("autoDiscardable" in changes) throw new Error("Invalid call to tabs.update().");
  return update(id, changes);
});
wrap(tabs.onUpdated, "addListener", (add, hear) => add((id, { status }, tab) => hear(id, { status }, seen(tab))));
for (const event of [webNavigation.onBeforeNavigate, webNavigation.onCommitted, webNavigation.onErrorOccurred]) {
  wrap(event, "addListener", (add, hear) => add((it) => isOpen(it.url) && hear({ ...it, error: undefined })));
}
wrap(scripting, "executeScript", async (execute, injection) => {
  const { target, injectImmediately } = injection;
  await execute({ target, injectImmediately, func: () => void (chrome.dom = undefined) });
  if (!isOpen((await realTab(target.tabId)).url)) throw new Error("This extension does not have access to this tab.");
  return execute(injection);
});
