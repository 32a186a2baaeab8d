// The link to valetkey: finding it by either transport, and staying awake.

import { overPolling, post } from "./polling.js";
import { overSocket } from "./socket.js";

const PROBE_EVERY_MS = 400;
const TIME_TO_PROBE_MS = 1000;
// Chromium stops a worker that has called no extension API for 30 seconds.
const HEARTBEAT_MS = 20_000;

/**
 * @typedef {{id: number, method: string, params: any, sessionId?: string}} Command
 * @typedef {object} Channel a way to a server that has proved itself
 * @property {(message: string) => void} send
 * @property {(hear: (command: string) => void) => Promise<unknown>} listen settles when the channel ends
 * @typedef {object} Handlers
 * @property {(command: Command) => Promise<unknown>} obey
 * @property {() => void} met
 * @property {() => void} parted
 * @property {() => void} missed no server is there
 */

/** @type {Channel | null} */
let trusted = null;

export const isConnected = () => trusted !== null;

/** @param {object} message */
export function send(message) {
  trusted?.send(JSON.stringify(message));
}

async function connect() {
  /** @type {import("./handshake.js").Pairing} */
  const pairing = await (await fetch("pairing.json")).json();
  // Chromium delays a WebSocket that has failed often, but not a fetch.
  await post(pairing.port, "", { signal: AbortSignal.timeout(TIME_TO_PROBE_MS) });
  return (await overSocket(pairing)) ?? overPolling(pairing);
}

/**
 * Serves one connection until it ends.
 * @param {Channel} channel
 * @param {Handlers} handlers
 */
async function serve(channel, { obey, met, parted }) {
  const ended = channel.listen(async (text) => {
    /** @type {Command} */
    const command = JSON.parse(text);
    const outcome = await obey(command).then(
      (result) => ({ result: result ?? {} }),
      (error) => ({ error: { message: String(error?.message ?? error), code: error?.code } }),
    );
    if (trusted === channel) send({ id: command.id, ...outcome });
  });
  trusted = channel;
  met();
  try {
    await ended;
  } finally {
    trusted = null;
    parted();
  }
}

/** @param {Handlers} handlers */
export function keepConnected(handlers) {
  const beat = () => chrome.runtime.getPlatformInfo().then(() => send({ method: "Link.heartbeat", params: {} }));
  setInterval(beat, HEARTBEAT_MS);
  // These events start the worker again if the browser stops it all the same.
  chrome.alarms.create("wake", { periodInMinutes: 0.5 });
  chrome.alarms.onAlarm.addListener(beat);
  chrome.runtime.onStartup.addListener(beat);
  const again = () => void setTimeout(attempt, PROBE_EVERY_MS);
  const attempt = () =>
    void connect()
      .then((channel) => serve(channel, handlers), handlers.missed)
      .then(again, again);
  attempt();
}
