// The DevTools protocol through `chrome.debugger`. A session is `TAB` or, for a frame in another
// process, `TAB/SESSION`.

import { send } from "./link.js";

/** @type {Set<number>} */
const attached = new Set();

/** Frequent events that the server has no use for. */
const UNWANTED = /^Network\.(?!requestWillBeSent$|responseReceived$|loadingF)|^Page\.screencast/;

/** @param {{tabId: number}} params */
export async function attach({ tabId }) {
  // An earlier worker may have left its attachment behind.
  await chrome.debugger.detach({ tabId }).catch(() => {});
  await chrome.debugger.attach({ tabId }, "1.3");
  attached.add(tabId);
  return { mainFrame: (await chrome.debugger.getTargets()).find((target) => target.tabId === tabId)?.id };
}

/**
 * @param {string} session
 * @param {string} method
 * @param {{[key: string]: unknown}} params
 */
export function forward(session, method, params) {
  const [tab, sessionId] = session.split("/");
  return chrome.debugger.sendCommand({ tabId: Number(tab), sessionId }, method, params);
}

export function detachAll() {
  for (const tabId of attached) chrome.debugger.detach({ tabId }).catch(() => {});
  attached.clear();
}

chrome.debugger.onEvent.addListener(({ tabId, sessionId }, method, /** @type {any} */ params) => {
  if (UNWANTED.test(method)) return;
  if (method.startsWith("Target.") && params.sessionId) params.sessionId = `${tabId}/${params.sessionId}`;
  send({ method, params, sessionId: sessionId ? `${tabId}/${sessionId}` : `${tabId}` });
});

chrome.debugger.onDetach.addListener(({ tabId }, reason) => {
  if (tabId !== undefined && attached.delete(tabId)) send({ method: "Relay.detached", params: { tabId, reason } });
});
