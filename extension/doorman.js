// A content script comes too late to keep input that was meant for one document from the next.

const PRESENT = "valetkey-present";

/**
 * Runs before any script of a new document. It swallows input that is too early to be meant for that,
 * until the page script says that it has been readied there.
 * @param {string} signal
 */
function standGuard(signal) {
  const TOO_SOON_MS = 150;
  let until = performance.now() + TOO_SOON_MS;
  /** @type {(event: Event) => void} */
  const stop = (event) => {
    if (event.type === signal) until = -Infinity;
    else if (!event.isTrusted || event.timeStamp >= until) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const types = "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu keydown keypress keyup";
  for (const type of [...types.split(" "), "beforeinput", signal]) addEventListener(type, stop, true);
}

/** The parameters of `Page.addScriptToEvaluateOnNewDocument`. */
export const DOORMAN = { source: `(${standGuard})("${PRESENT}")`, worldName: "valetkey-doorman" };
