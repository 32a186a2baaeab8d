// Refs, and the marks by which the server tells that an element still means what the agent saw.

/** @type {Map<number, WeakRef<Element>>} */
const elementsByRef = new Map();
/** @type {WeakMap<Element, number>} */
const refsByElement = new WeakMap();
let nextRef = 1;
let newestRef = 0;

/**
 * The server numbers refs across all frames of a tab. Those that this document gave out in an
 * answer that never arrived may since have gone to another frame, so they are taken back.
 * @param {{next: number, known: number}} numbering
 */
function adoptNumbering({ next, known }) {
  for (; newestRef > known; newestRef--) {
    const element = elementsByRef.get(newestRef)?.deref();
    if (element) refsByElement.delete(element);
    elementsByRef.delete(newestRef);
  }
  nextRef = next;
}

/** @param {Element} element */
function refOf(element) {
  let ref = refsByElement.get(element);
  if (!ref) {
    ref = newestRef = nextRef++;
    refsByElement.set(element, ref);
    elementsByRef.set(ref, new WeakRef(element));
  }
  return ref;
}

/**
 * FNV-1a.
 * @param {string} text
 */
function digest(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 2;
}

const ROW_SELECTOR = "tr,li,article,[role=row],[role=listitem],[role=article]";
const DIALOG_SELECTOR = "dialog,[role=dialog],[role=alertdialog]";
/** Text that changes by itself while its row stays the same. */
const TICKING = /\d+:\d\d:\d\d|\d+ ?%|\d+ ?(s|secs?|seconds?|m|mins?|minutes?) (ago|left)/g;

/** @type {Map<Element, number>} */
const rowMarks = new Map();

/** @param {Element} control */
function likeness(control) {
  const hints = ["aria-label", "title", "placeholder", "type"].map((name) => attribute(control, name));
  const typedInto = matches(control, "select, textarea, input:not([type=checkbox], [type=radio])");
  return `${hints}${typedInto ? `${attribute(control, "name")}${control.id}` : control.textContent}`;
}

/**
 * Whether a neighbour of `item` is built alike and holds a look-alike of `control`.
 * @param {Element} item
 * @param {Element} control
 */
function isRepeated(item, control) {
  return [item.previousElementSibling, item.nextElementSibling].some((twin) => {
    if (!twin || tagOf(twin) !== tagOf(item) || matches(item, "td, th")) return false;
    const candidates = twin.getElementsByTagName(tagOf(control));
    for (let at = 0; at < 12 && candidates[at]; at++) {
      if (likeness(candidates[at]) === likeness(control)) return true;
    }
    return false;
  });
}

/**
 * What tells one "Delete" from the next: the text of its row. Frameworks reuse rows for other data.
 * @param {Element} control
 */
function contextMark(control) {
  let subject = control;
  let at = control.parentElement;
  for (let climbed = 0; climbed < 8; climbed++) {
    if (!at) {
      const root = subject.getRootNode();
      if (!(root instanceof ShadowRoot)) break;
      at = subject = root.host;
    }
    if (matches(at, ROW_SELECTOR) || matches(at, DIALOG_SELECTOR) || (at !== subject && isRepeated(at, subject))) {
      // A dialog's text shifts while it is filled in, but its buttons answer the question it asks.
      if (matches(at, DIALOG_SELECTOR) && at.querySelector("input, select, textarea")) break;
      let mark = rowMarks.get(at);
      if (mark === undefined) {
        const text = at.textContent || wordsWithin(at, control);
        rowMarks.set(at, (mark = digest(squeeze(text.slice(0, 2000)).slice(0, 300).replace(TICKING, ""))));
      }
      return mark;
    }
    at = at.parentElement;
  }
  return 0;
}

/**
 * @typedef {[own: number, context: number]} Mark
 * @param {Item} item
 * @returns {Mark}
 */
function markOf({ element, role, name }) {
  const href = role === "link" ? (attribute(element, "href") ?? "") : "";
  const isRow = role === "row" || role === "listitem" || role === "clickable" || CELL_ROLES.has(role);
  const label = isRow ? squeeze((element.textContent ?? "").slice(0, 2000)).slice(0, 300) : name;
  const own = digest(`${isRow ? "" : role} ${label.replace(TICKING, "")} ${href}`);
  const leadsSomewhere = href.length > 1 && !href.startsWith("javascript:");
  return [own, !leadsSomewhere && (isRow || isControlRole(role)) ? contextMark(element) : 0];
}

/**
 * An element as the server names it. Each mark that is given has to hold.
 * @typedef {{ref: number, own?: number | null, context?: number | null}} Target
 * @param {Target} target
 */
function elementOf({ ref, own, context }) {
  const element = elementsByRef.get(ref)?.deref();
  if (!element?.isConnected || element.ownerDocument !== document) throw new Refusal("gone");
  if (own != null) {
    const now = markOf(itemOf(element));
    if (now[0] !== own || (context != null && now[1] !== context)) throw new Refusal("changed");
  }
  return element;
}

/**
 * @param {{selector: string}} query
 * @returns {Row[]} at most the first few matches
 */
function select({ selector }) {
  // A selector that tests a value could spell out a password that the page mirrors there.
  if (selector.includes("\\") ? /\[/.test(selector) : /\[[^\]=]*value/i.test(selector)) {
    throw new Refusal("value_selector");
  }
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    throw new Refusal("bad_selector");
  }
  return allRoots().flatMap((root) => [...root.querySelectorAll(selector)].slice(0, 6)).slice(0, 6).map(describe);
}
