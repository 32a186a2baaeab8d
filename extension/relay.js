// The DevTools protocol through `chrome.debugger`. A session is `TAB` or, for a frame in another
// process, `TAB/SESSION`.

import { DOORMAN } from "./doorman.js";
import { send } from "./link.js";

/** @type {Map<number, Promise<void>>} */
const attached = new Map();

/** Frequent events that the server has no use for. */
const UNWANTED = new RegExp(
  "^Network\\.(?!requestWillBeSent$|responseReceived$|loadingF)|" +
    "^Page\\.(screencast|frameStartedLoading|frame(Cleared)?ScheduledNavigation|frameResized)",
);

/** @type {Map<number, object>} the dialog that each tab has open */
const dialogs = new Map();

/**
 * The browser takes the debugger away when another extension's frame begins to load. One that attaches
 * before that frame has arrived can neither send commands nor detach, and holds up every navigation.
 */
const TIME_FOR_A_FRAME_MS = 3000;
/** @type {Map<number, number>} when the browser took the debugger from a tab's document */
const lostAt = new Map();

/** @param {number} tabId */
function ensureAttached(tabId) {
  const begin = async () => {
    if (!chrome.debugger) throw new Error("this browser has no debugger");
    if (Date.now() - (lostAt.get(tabId) ?? 0) < TIME_FOR_A_FRAME_MS) throw new Error("the debugger was just withdrawn");
    // An earlier worker may have left its attachment behind.
    await chrome.debugger.attach({ tabId }, "1.3").catch(async () => {
      await chrome.debugger.detach({ tabId }).catch(() => {});
      await chrome.debugger.attach({ tabId }, "1.3");
    });
    chrome.debugger.sendCommand({ tabId }, "Page.enable").catch(() => {});
    chrome.debugger.sendCommand({ tabId }, "Page.addScriptToEvaluateOnNewDocument", DOORMAN).catch(() => {});
  };
  const attaching = attached.get(tabId) ?? begin();
  attached.set(tabId, attaching);
  attaching.catch(() => attached.delete(tabId));
  return attaching;
}

/**
 * A dialog is heard of only if it opens after we attach, and a popup does not wait for the server.
 * @param {number} tabId
 */
export function attachEarly(tabId) {
  ensureAttached(tabId).catch(() => {});
}

/** @param {{tabId: number}} params */
export async function attach({ tabId }) {
  await ensureAttached(tabId);
  const mainFrame = (await chrome.debugger.getTargets()).find((target) => target.tabId === tabId)?.id;
  return { mainFrame };
}

/** @param {{tabId: number}} params */
export async function repeatDialog({ tabId }) {
  const params = dialogs.get(tabId);
  if (params) send({ method: "Page.javascriptDialogOpening", params, sessionId: `${tabId}` });
}

/**
 * @param {string} session
 * @param {string} method
 * @param {{[key: string]: unknown}} params
 */
export function forward(session, method, params) {
  const [tab, sessionId] = session.split("/");
  return chrome.debugger.sendCommand({ tabId: Number(tab), sessionId }, method, params).catch((error) => {
    // One that attached just before another extension's frame arrived is not told of it.
    if (String(error).includes("Cannot access a chrome-extension:")) detach(Number(tab));
    throw error;
  });
}

/** @param {number} [only] all tabs, if it is left out */
export function detach(only) {
  for (const tabId of [...attached.keys()].filter((id) => only === undefined || id === only)) {
    chrome.debugger.detach({ tabId }).catch(() => {});
    noteDetached(tabId);
  }
}

/** @param {number} tabId */
function noteDetached(tabId) {
  dialogs.delete(tabId);
  if (attached.delete(tabId)) send({ method: "Relay.detached", params: { tabId } });
}

chrome.debugger?.onEvent.addListener(({ tabId = -1, sessionId }, method, /** @type {any} */ params) => {
  if (UNWANTED.test(method)) return;
  if (method === "Page.javascriptDialogOpening") dialogs.set(tabId, params);
  if (method === "Page.javascriptDialogClosed") dialogs.delete(tabId);
  if (method.startsWith("Target.") && params.sessionId) params.sessionId = `${tabId}/${params.sessionId}`;
  send({ method, params, sessionId: sessionId ? `${tabId}/${sessionId}` : `${tabId}` });
});

chrome.debugger?.onDetach.addListener(({ tabId = -1 }) => {
  lostAt.set(tabId, Date.now());
  noteDetached(tabId);
});

chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => frameId === 0 && lostAt.delete(tabId));
chrome.tabs.onRemoved.addListener((tabId) => lostAt.delete(tabId));
