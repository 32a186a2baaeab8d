// The page script as a content script. It goes only into the frames that an agent reads.

import { randomToken } from "./link.js";

const CLAIM_MS = 500;

/** @typedef {{tabId: number, frameId: number}} Frame */

/** @type {Map<string, Promise<unknown>>} the injection that each frame's newest document is waiting for */
const injections = new Map();

/** @type {(frame: Frame) => string} */
const keyOf = ({ tabId, frameId }) => `${tabId}/${frameId}`;

/**
 * @param {Frame} frame
 * @param {{files: string[]} | {func: (...args: any[]) => unknown, args: unknown[]}} script
 */
async function execute({ tabId, frameId }, script) {
  const target = { tabId, frameIds: [frameId] };
  return (await chrome.scripting.executeScript({ target, ...script, injectImmediately: true }))[0];
}

/** @param {Frame} frame */
export function inject(frame) {
  const injection = execute(frame, { files: ["page.js", "content.js"] }).finally(() => {
    if (injections.get(keyOf(frame)) === injection) injections.delete(keyOf(frame));
  });
  injections.set(keyOf(frame), injection);
  return injection;
}

/**
 * @param {Frame} frame
 * @param {(...args: any[]) => unknown} func runs in the frame, and returns false without the script
 * @param {unknown[]} args
 */
async function run(frame, func, args) {
  await injections.get(keyOf(frame));
  const { result } = (await execute(frame, { func, args })) ?? {};
  // Only a call that found no script may be made again.
  if (result !== false) return result;
  await inject(frame);
  return (await execute(frame, { func, args }))?.result;
}

/** @param {Frame & {message: string}} params */
export async function call({ message, ...frame }) {
  // Until the script is there, an element with that id answers to its name.
  const func = (/** @type {string} */ text) => Object.hasOwn(globalThis, "__valetkey") && __valetkey?.call(text);
  return { answer: await run(frame, func, [message]) };
}

/** @type {Map<string, (sender: chrome.runtime.MessageSender) => void>} */
const awaitedClaims = new Map();

/**
 * Chromium does not say which frame an `iframe` element holds, so the element is sent a token,
 * and the frame that receives it claims it.
 * @param {Frame & {permit: unknown, ref: number}} params
 */
export async function childFrame({ permit, ref, ...frame }) {
  const { tabId } = frame;
  const children =
    (await chrome.webNavigation.getAllFrames({ tabId }))?.filter(
      ({ parentFrameId }) => parentFrameId === frame.frameId,
    ) ?? [];
  const token = randomToken();
  const claimed = new Promise((resolve) => {
    awaitedClaims.set(token, ({ tab, frameId }) => {
      if (tab?.id === tabId && children.some((child) => child.frameId === frameId)) resolve({ frameId });
    });
  });
  const post = () =>
    run(frame, (...args) => globalThis.__valetkeyGreet?.(args[0], args[1], args[2]) ?? false, [permit, ref, token]);
  const listen = () => Object.hasOwn(globalThis, "__valetkeyListen") && globalThis.__valetkeyListen?.();
  // One frozen frame must not hold up its siblings, so each that is ready prompts a greeting.
  const greetings = children.map(({ frameId }) =>
    run({ tabId, frameId }, listen, []).then(() => awaitedClaims.has(token) && post()),
  );
  const unclaimed = Promise.allSettled(greetings).then(
    () => new Promise((_, reject) => setTimeout(reject, CLAIM_MS, new Error("no frame that can be read is there"))),
  );
  return Promise.race([claimed, unclaimed]).finally(() => awaitedClaims.delete(token));
}

chrome.runtime.onMessage.addListener((message, sender) => void awaitedClaims.get(message?.claim)?.(sender));
