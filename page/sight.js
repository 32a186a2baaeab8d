// What a person can see, and which elements without a role still answer the pointer.

/** @typedef {"" | "static" | "positioned"} Clip how the box that clips everything away is placed */

/**
 * Whether a box out of the flow lies where no scrolling reaches, or is cut down to nothing.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {boolean} inScroller
 */
function isPutAway(element, style, inScroller) {
  if (/^rect\((0|1)px,? (0|1)px/.test(style.clip) || /^inset\((50|100)%/.test(style.clipPath)) return true;
  const box = boxOf(element);
  if (!box.width && !box.height) return false;
  if (style.position === "fixed" && !inScroller) {
    return box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight;
  }
  if (inScroller) return Number.parseFloat(style.left) <= -999 || Number.parseFloat(style.top) <= -999;
  const leftmost = document.dir === "rtl" ? innerWidth - document.documentElement.scrollWidth : 0;
  return box.right + scrollX <= leftmost || box.bottom + scrollY <= 0;
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isScroller(element, style) {
  if (element === document.scrollingElement) return false;
  if (element === document.body && getComputedStyle(document.documentElement).overflow === "visible") return false;
  return (
    (/auto|scroll/.test(style.overflowY) && element.scrollHeight > element.clientHeight + 1) ||
    (/auto|scroll/.test(style.overflowX) && element.scrollWidth > element.clientWidth + 1)
  );
}

/** @param {Element} element */
function isDrawn(element) {
  if (!element.checkVisibility({ visibilityProperty: true })) return false;
  const box = boxOf(element);
  return box.width > 1 && box.height > 1;
}

/** @param {Element} control */
function visibleLabelOf(control) {
  return labelsOf(control).find((label) => isDrawn(label) && label.checkVisibility({ opacityProperty: true }));
}

/** @type {WeakMap<CSSStyleSheet, {count: number, rules: HoverRule[]}>} */
const hoverRulesBySheet = new WeakMap();

/**
 * A style rule that shows `shown` while the pointer is over `host`.
 * @typedef {{host: string, shown: string}} HoverRule
 * @param {CSSRuleList} rules
 * @returns {HoverRule[]}
 */
function hoverRulesIn(rules) {
  return [...rules].flatMap((rule) => {
    if (!(rule instanceof CSSStyleRule)) return rule instanceof CSSGroupingRule ? hoverRulesIn(rule.cssRules) : [];
    if (!rule.selectorText.includes(":hover")) return [];
    if (!rule.style.display && !rule.style.visibility && !rule.style.opacity) return [];
    return rule.selectorText.split(",").flatMap((selector) => {
      const parts = /^([^()]*[^\s()>+~]):hover([ >][^():]+)$/.exec(selector.trim());
      return parts && CSS.supports(`selector(${selector})`) ? [{ host: parts[1], shown: parts[1] + parts[2] }] : [];
    });
  });
}

function hoverRules() {
  return [...document.styleSheets].flatMap((sheet) => {
    try {
      const known = hoverRulesBySheet.get(sheet);
      if (known?.count === sheet.cssRules.length) return known.rules;
      const rules = hoverRulesIn(sheet.cssRules);
      hoverRulesBySheet.set(sheet, { count: sheet.cssRules.length, rules });
      return rules;
    } catch {
      // The rules of another origin's sheet are unreadable.
      return [];
    }
  });
}

/**
 * The element to hover over so that a hidden one shows.
 * @param {Element} hidden
 * @param {HoverRule[]} rules
 */
function hoverHostOf(hidden, rules) {
  const rule = rules.find(({ shown }) => matches(hidden, shown));
  if (!rule || !(hasWords(hidden.textContent ?? "") || matches(hidden, "button, :has(button)"))) return null;
  return hidden.parentElement?.closest(rule.host) ?? null;
}
