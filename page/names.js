// Accessible names, after the W3C's AccName, and a guess for controls that have none.

const UNSPOKEN_TAGS = setOf("datalist head noscript script select style template textarea");
const CAPTION_TAGS = new Map([
  ["fieldset", "legend"],
  ["figure", "figcaption"],
  ["table", "caption"],
]);
const LABELLED_TAGS = setOf("button input meter output progress select textarea");
const LONGEST_LABEL = 300;
const ICON_NOISE = setOf(`btn button icon icons ico fa fas far fab bi mdi svg glyphicon material
  solid regular outline outlined sm md lg xl xs root js css img image png gif jpg webp wrapper`);

/**
 * The words that an element lends to a name.
 * @param {Element} element
 * @param {Element} named the control being named, which lends nothing to its own label
 * @param {boolean} [hiddenToo] `aria-labelledby` may point at hidden text
 * @param {boolean} [ownToo] false if only its descendants can be read
 * @returns {string}
 */
function wordsWithin(element, named, hiddenToo = false, ownToo = true) {
  let words = "";
  const tag = tagOf(element);
  forEachChild(element, tag, rootOf(element, tag), (child) => {
    if (typeof child === "string") words += ownToo ? child : "";
    else if (child !== named) words += wordsOf(child, named, hiddenToo);
  });
  return words;
}

/**
 * @param {Element} element
 * @param {Element} named
 * @param {boolean} hiddenToo
 */
function wordsOf(element, named, hiddenToo) {
  const tag = tagOf(element);
  if (tag === "br") return " ";
  if (UNSPOKEN_TAGS.has(tag) || attribute(element, "aria-hidden") === "true") return "";
  if (tag === "svg") {
    return ` ${attribute(element, "aria-label") ?? bare(element).querySelector("title, text")?.textContent ?? ""} `;
  }
  // The items below a tree item or a menu item have lines of their own.
  if (["group", "menu"].includes(attribute(element, "role") ?? "")) return "";
  const style = getComputedStyle(element);
  const display = style.display;
  const isDoubtful = !hiddenToo && !isPlainlyDrawn(element);
  if (isDoubtful && (display === "none" || style.visibility !== "visible" || style.opacity === "0")) return "";
  const label = tag === "input" ? null : attribute(element, "aria-label") || attribute(element, "alt");
  if (label) return ` ${label} `;
  const words = wordsWithin(element, named, hiddenToo, hiddenToo || style.fontSize !== "0px");
  return display === "inline" || display === "contents" ? words : ` ${words} `;
}

/**
 * @param {Element} element
 * @returns {HTMLLabelElement[]}
 */
function labelsOf(element) {
  if (!LABELLED_TAGS.has(tagOf(element))) return [];
  return labelIndex(/** @type {Document | ShadowRoot} */ (bare(element).getRootNode())).get(element) ?? [];
}

/**
 * `element.labels` searches the whole tree each time, which is quadratic on a large form.
 * @type {Map<Node, Map<Element, HTMLLabelElement[]>>}
 */
const labelIndexes = new Map();

/** @param {Document | ShadowRoot} root */
function labelIndex(root) {
  let index = labelIndexes.get(root);
  if (!index) {
    labelIndexes.set(root, (index = new Map()));
    for (const label of bare(root).querySelectorAll("label")) {
      if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
    }
  }
  return index;
}

/**
 * The name that the author gave, as opposed to one taken from the content.
 * @param {Element} element
 * @param {string} tag
 */
function givenName(element, tag) {
  const sources = attribute(element, "aria-labelledby") === null ? [] : labellingElements(element);
  /** @type {(source: Element) => string} */
  const lent = (source) =>
    attribute(source, "aria-label") ?? wordsWithin(source, element, !bare(source).checkVisibility());
  const name =
    squeeze(sources.map(lent).join(" ")) ||
    squeeze(attribute(element, "aria-label") ?? "") ||
    squeeze(
      labelsOf(element)
        .map((label) => attribute(label, "aria-label") || wordsWithin(label, element))
        .join(" "),
    ) ||
    squeeze(nativeName(element, tag));
  return shorten(name, LONGEST_LABEL);
}

/** @param {Element} element */
function labellingElements(element) {
  const root = /** @type {Document | ShadowRoot} */ (bare(element).getRootNode());
  const ids = (attribute(element, "aria-labelledby") ?? "").split(/\s+/);
  const found = ids.flatMap((id) => bare(root).getElementById(id) ?? []);
  return found.length ? found : [...(bare(element).ariaLabelledByElements ?? [])];
}

/**
 * @param {Element} element
 * @param {string} tag
 */
function nativeName(element, tag) {
  if (tag === "img" || tag === "area") return attribute(element, "alt") ?? "";
  if (tag === "svg") return bare(element).querySelector(":scope > title")?.textContent ?? "";
  const captionTag = CAPTION_TAGS.get(tag);
  const caption = captionTag && bare(element).querySelector(`:scope > ${captionTag}`);
  if (caption) return wordsWithin(caption, element);
  if (!(element instanceof HTMLInputElement)) return "";
  if (element.type === "image") return element.alt || element.value;
  if (element.type === "submit") return element.value || "Submit";
  if (element.type === "reset") return element.value || "Reset";
  return element.type === "button" ? element.value : "";
}

/** @param {Element} element */
function hintedName(element) {
  const hints = ["title", "placeholder", "aria-placeholder", "data-placeholder"];
  return shorten(squeeze(hints.map((hint) => attribute(element, hint)).find(Boolean) ?? ""), LONGEST_LABEL);
}

/** @param {Element} element */
function iconWords(element) {
  const source = attribute(element, "href") ?? attribute(element, "xlink:href") ?? attribute(element, "src");
  const file = source?.startsWith("data:") ? "" : source?.split("?")[0].split(/[/#]/).at(-1);
  const attributes = ["data-icon", "icon", "data-testid", "name", "class", "id"];
  for (const hint of [file, ...attributes.map((name) => attribute(element, name))]) {
    const words = (hint ?? "")
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .split(/[^a-z0-9]+/);
    const telling = words.filter((word) => /^[a-z]{2,}$/.test(word) && !ICON_NOISE.has(word));
    if (telling.length) return [...new Set(telling)].slice(0, 4).join(" ");
  }
  return "";
}

/**
 * The text that a person would take for a field's label.
 * @param {Element} field
 * @param {boolean} after boxes to tick are labelled on their right
 */
function neighbouringText(field, after) {
  for (const start of lineage(field).slice(0, 3)) {
    /** @type {(node: Node) => Node | null} */
    const step = (node) => (after ? bare(node).nextSibling : bare(node).previousSibling);
    for (let node = step(start), looked = 0; node && looked < 4; node = step(node), looked++) {
      if (isElement(node) && (matches(node, CONTROL_SELECTOR) || bare(node).querySelector(CONTROL_SELECTOR))) return "";
      const plain = nodeTypeOf(node) === Node.TEXT_NODE ? (node.nodeValue ?? "") : "";
      const text = squeeze(isElement(node) ? wordsOf(node, field, false) : plain);
      if (hasWords(text)) return text.length <= 80 ? text : "";
    }
  }
  return "";
}

/**
 * @param {Element} element
 * @param {string} role
 */
function guessName(element, role) {
  if (FIELD_ROLES.has(role) || matches(element, "input, select")) {
    return neighbouringText(element, PRESSABLE_ROLES.has(role) && role !== "button") || iconWords(element);
  }
  const parts = [...element.querySelectorAll("*")].slice(0, 6);
  const tooltip = [element, ...parts].flatMap(
    (part) => attribute(part, "title") ?? attribute(part, "data-tooltip") ?? [],
  );
  // Icon fonts spell the icon's name in text that is hidden from screen readers.
  const ligature = element instanceof HTMLElement ? squeeze(bare(element).innerText) : "";
  const drawn = [ligature, ...[element, ...parts].flatMap(generatedText)].find(hasWords);
  const icon = [...parts.reverse(), element].map(iconWords).find(Boolean);
  return shorten(squeeze(tooltip[0] ?? "") || drawn || icon || "", 80);
}

/**
 * What style sheets write before and after an element.
 * @param {Element} element
 */
function generatedText(element) {
  const contents = ["::before", "::after"].map((side) => getComputedStyle(element, side).content);
  // Some icon fonts draw from single letters.
  return contents.flatMap((content) => /"([^"\\]{2,})"$/.exec(content)?.[1] ?? []);
}
