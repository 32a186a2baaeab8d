// Which elements that only hold others are worth a line, and what that line says.

const LONGEST_CLICKABLE_NAME = 160;

/**
 * @param {Glance} glance
 * @param {string} role
 * @param {boolean} actionable
 * @returns {Item | null} null for a wrapper, which vanishes
 */
function containerOf({ element, tag, quiet }, role, actionable) {
  const structural = role === "row" || role === "listitem" || CELL_ROLES.has(role);
  if (structural && !actionable && quiet) {
    return { element, role, name: "", states: "", value: "", pieces: [], actionable, inert: false, inline: false };
  }
  const item = itemOf(element, tag, role, quiet);
  if (NAMEABLE_ROLES.has(role) && !item.name && !actionable) return null;
  item.actionable = actionable || (item.name !== "" && !structural && role !== "heading");
  return item;
}

/**
 * Whether an element that answers the pointer offers nothing of its own: it has no size, as a focus
 * trap, or is only the casing of the controls in it.
 * @param {Element} element
 * @param {Piece[]} pieces what it holds
 */
function isCasing(element, pieces) {
  if (pieces.some((piece) => (typeof piece === "string" ? /\S/.test(piece) : isItem(piece) && !piece.actionable))) {
    return false;
  }
  const boxes = pieces.filter(isItem).map((control) => boxOf(surfaceOf(control.element)));
  if (!boxes.length) return !isDrawn(element) || bare(element).querySelector("a[href], button") !== null;
  const { width, height } = boxOf(element);
  return boxes.reduce((area, box) => area + box.width * box.height, 0) >= 0.5 * width * height;
}

/** @param {Item} item */
function nameClickable(item) {
  const simple = item.pieces.every((piece) => !isItem(piece) || (piece.role === "img" && !piece.actionable));
  const text = simple ? flatten(item.pieces, []) : "";
  if (!simple || text.length > LONGEST_CLICKABLE_NAME) return;
  item.pieces = [];
  if (item.name && text !== item.name) item.value = text;
  item.name ||= text;
  if (!item.name) guess(item);
}

/**
 * A virtual grid places its rows by script, in whatever order it has made them.
 * @param {Piece[]} pieces
 * @param {number} start
 */
function sortRows(pieces, start) {
  /** @type {(piece: Piece) => number} */
  const rank = (piece) => (isItem(piece) ? Number(attribute(piece.element, "aria-rowindex")) : 0);
  const rows = pieces.slice(start).filter(rank);
  rows.sort((one, other) => rank(other) - rank(one));
  for (let at = start; rows.length; at++) if (rank(pieces[at])) pieces[at] = /** @type {Piece} */ (rows.pop());
}
