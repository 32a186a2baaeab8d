// The socket to valetkey: finding it, proving the pairing both ways, and staying awake.

const PROTOCOL = 1;
const PROBE_EVERY_MS = 400;
const HANDSHAKE_MS = 5000;
// Chromium stops a worker that has called no extension API for 30 seconds.
const HEARTBEAT_MS = 20_000;

/**
 * @typedef {{id: number, method: string, params: any, sessionId?: string}} Command
 * @typedef {{obey: (command: Command) => Promise<unknown>, met: () => void, parted: () => void}} Handlers
 * @typedef {{key: string, port: number}} Pairing
 */

/** @type {WebSocket | null} set only once the other side has proved itself */
let trusted = null;

export const isConnected = () => trusted !== null;

/** @param {object} message */
export function send(message) {
  trusted?.send(JSON.stringify(message));
}

/** @type {(bytes: Uint8Array) => string} */
const toHex = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
/** @type {(hex: string) => Uint8Array<ArrayBuffer>} */
const fromHex = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));

export function randomToken() {
  return toHex(crypto.getRandomValues(new Uint8Array(16)));
}

/** Tab ids start over with the browser, so the server is told which run they belong to. */
async function browserRun() {
  const { run = randomToken() } = await chrome.storage.session.get("run");
  await chrome.storage.session.set({ run });
  return run;
}

function browserName() {
  const { userAgentData } = /** @type {{userAgentData?: {brands: {brand: string}[]}}} */ (navigator);
  return userAgentData?.brands.find(({ brand }) => !/chromium|not.*brand/i.test(brand))?.brand ?? "Chromium";
}

/**
 * @param {WebSocket} socket
 * @param {"open" | "message"} type
 * @returns {Promise<any>}
 */
function next(socket, type) {
  return new Promise((resolve, reject) => {
    socket.addEventListener(type, resolve, { once: true });
    socket.addEventListener("close", reject, { once: true });
  });
}

/**
 * The server proves itself first, so a stranger on the port learns nothing but a random number.
 * @param {WebSocket} socket
 * @param {Pairing} pairing
 */
async function shakeHands(socket, { key, port }) {
  const secret = await crypto.subtle.importKey("raw", fromHex(key), { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
    "verify",
  ]);
  const ours = randomToken();
  socket.send(JSON.stringify({ nonce: ours }));
  const { nonce: theirs, proof } = JSON.parse((await next(socket, "message")).data);
  /** @type {(speaker: string) => Uint8Array<ArrayBuffer>} */
  const statement = (speaker) => new TextEncoder().encode(`valetkey ${speaker} ${port} ${ours} ${theirs}`);
  if (!(await crypto.subtle.verify("HMAC", secret, fromHex(proof), statement("server")))) throw new Error("not paired");
  const answer = toHex(new Uint8Array(await crypto.subtle.sign("HMAC", secret, statement("extension"))));
  socket.send(JSON.stringify({ proof: answer, protocol: PROTOCOL, browser: browserName(), run: await browserRun() }));
}

/**
 * Serves one connection until it ends.
 * @param {Handlers} handlers
 */
async function serve({ obey, met, parted }) {
  /** @type {Pairing} */
  const pairing = await (await fetch("pairing.json")).json();
  const address = `127.0.0.1:${pairing.port}`;
  // Chromium delays a WebSocket that has failed often, but not a fetch.
  await fetch(`http://${address}/`, {
    method: "POST",
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(1000),
  });
  const socket = new WebSocket(`ws://${address}/`);
  const giveUp = setTimeout(() => socket.close(), HANDSHAKE_MS);
  try {
    await next(socket, "open");
    await shakeHands(socket, pairing);
    clearTimeout(giveUp);
    trusted = socket;
    met();
    socket.addEventListener("message", async ({ data }) => {
      /** @type {Command} */
      const command = JSON.parse(data);
      const outcome = await obey(command).then(
        (result) => ({ result: result ?? {} }),
        (error) => ({ error: { message: String(error?.message ?? error), code: error?.code } }),
      );
      if (trusted === socket) send({ id: command.id, ...outcome });
    });
    await new Promise((resolve) => {
      if (socket.readyState === WebSocket.CLOSED) resolve(null);
      socket.addEventListener("close", resolve);
    });
  } finally {
    const wasTrusted = isConnected();
    trusted = null;
    if (wasTrusted) parted();
    socket.close();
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
  const attempt = () => void serve(handlers).then(again, again);
  attempt();
}
