// Scrolling the page, or the pane that a person would scroll.

/** @param {Element} element */
function scrollerAround(element) {
  return lineage(element).find((link) => isScroller(link, getComputedStyle(link)));
}

/** Applications often pin the document and scroll a pane instead. */
function mainScroller() {
  const page = thisDocument.scrollingElement ?? thisDocument.documentElement;
  const modal = topModal();
  if (!modal && (page.scrollHeight > innerHeight + 1 || page.scrollWidth > innerWidth + 1)) return page;
  const panes = [modal ?? [], ...(modal ? [modal] : allRoots()).map((root) => [...root.querySelectorAll("*")])]
    .flat()
    .filter((element) => bare(element).clientHeight > 0 && isScroller(element, getComputedStyle(element)));
  /** @type {(pane: Element) => number} */
  const area = (pane) => pane.clientWidth * pane.clientHeight;
  return panes.reduce((best, pane) => (area(pane) > area(best) ? pane : best), panes[0] ?? page);
}

/** @param {{target: Target | null, direction: string | null, pixels: number | null}} request */
function scrollPane({ target, direction, pixels }) {
  const element = target && elementOf(target);
  const pane = element ? (scrollerAround(element) ?? thisDocument.scrollingElement ?? element) : mainScroller();
  const sideways = direction === "left" || direction === "right";
  const position = () => Math.abs(sideways ? pane.scrollLeft : pane.scrollTop);
  const view = sideways ? pane.clientWidth : Math.min(pane.clientHeight, innerHeight);
  const room = (sideways ? pane.scrollWidth : pane.scrollHeight) - view;
  const before = position();
  if (element && !direction) {
    bare(element).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  } else {
    const distance = direction === "top" || direction === "bottom" ? room : (pixels ?? 0.85 * view);
    const signed = ["up", "top", "left"].includes(direction ?? "") ? -distance : distance;
    pane.scrollBy({ [sideways ? "left" : "top"]: signed, behavior: "instant" });
  }
  unsettle();
  return { moved: position() !== before, position: Math.round(position()), room: Math.max(0, Math.round(room)) };
}
