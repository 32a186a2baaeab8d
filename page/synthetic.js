// Input made by script, for when the route has no native input. Pages can tell the difference.

let synthesizing = false;

/**
 * The server's `Input`, with points in this frame.
 * @typedef {{altKey: boolean, ctrlKey: boolean, metaKey: boolean, shiftKey: boolean}} Modifiers
 * @typedef {{type: "move" | "down" | "up", at: Point, button: "left" | "middle" | "right" | null, count: number, modifiers: Modifiers}} MouseInput
 * @typedef {{type: "keyDown" | "keyUp", key: {key: string, code: string, keyCode: number, text: string}, modifiers: Modifiers}} KeyInput
 * @typedef {MouseInput | KeyInput | {type: "text", text: string}} Input
 */

/** @param {MouseInput} input */
function synthesizeMouse({ type, at, button, count, modifiers }) {
  const hit = elementAt(at.x, at.y);
  if (!hit) return;
  const index = ["left", "middle", "right"].indexOf(button ?? "left");
  const init = {
    ...modifiers,
    bubbles: true,
    cancelable: true,
    composed: true,
    view: window,
    clientX: at.x,
    clientY: at.y,
    button: index,
    buttons: type === "up" || !button ? 0 : [1, 4, 2][index],
    detail: count,
    pointerId: 1,
    pointerType: "mouse",
    isPrimary: true,
  };
  /** @type {(name: string, more?: EventInit) => boolean} */
  const fire = (name, more) =>
    hit.dispatchEvent(new (name.startsWith("mouse") ? MouseEvent : PointerEvent)(name, { ...init, ...more }));
  if (type === "move") {
    for (const kind of ["pointer", "mouse"]) {
      fire(`${kind}over`);
      fire(`${kind}enter`, { bubbles: false });
      fire(`${kind}move`);
    }
  } else if (type === "down") {
    const proceeds = !fire("pointerdown") || fire("mousedown");
    const focusable = lineage(hit).find((element) =>
      matches(element, `${CONTROL_SELECTOR}, [tabindex], [contenteditable]`),
    );
    if (proceeds && !tally.swallowed && focusable instanceof HTMLElement) focusable.focus({ preventScroll: true });
    if (button === "right") fire("contextmenu");
  } else {
    fire("pointerup");
    fire("mouseup");
    fire(button === "left" ? "click" : "auxclick");
    if (count === 2) fire("dblclick");
  }
}

/** @param {string} text */
function synthesizeText(text) {
  const init = { bubbles: true, cancelable: true, composed: true, inputType: "insertText", data: text };
  // The editing command fires `input` but not `beforeinput`, on which rich editors depend.
  if (focusedElement()?.dispatchEvent(new InputEvent("beforeinput", init)))
    document.execCommand("insertText", false, text);
}

/** @param {KeyInput} input */
function synthesizeKey({ type, key, modifiers }) {
  const focused = focusedElement() ?? document.documentElement;
  const init = { ...modifiers, ...key, which: key.keyCode, bubbles: true, cancelable: true, composed: true };
  if (!focused.dispatchEvent(new KeyboardEvent(type.toLowerCase(), init)) || type === "keyUp") return;
  if (key.text && !focused.dispatchEvent(new KeyboardEvent("keypress", { ...init, charCode: key.text.charCodeAt(0) })))
    return;
  if (key.key === "Enter" && focused instanceof HTMLInputElement && takesText(focused)) {
    const submitter = /** @type {HTMLElement | undefined} */ (
      [...(focused.form?.elements ?? [])].find(
        (control) => /** @type {HTMLButtonElement} */ (control).type === "submit",
      )
    );
    if (submitter) submitter.click();
    else if (focused.form) HTMLFormElement.prototype.requestSubmit.call(focused.form);
  } else if (takesText(focused)) {
    if (key.key === "Backspace") document.execCommand("delete");
    else if (key.key === "Delete") document.execCommand("forwardDelete");
    else if (key.text) synthesizeText(key.text.replace("\r", "\n"));
  } else if (
    focused instanceof HTMLElement &&
    matches(focused, key.key === " " ? "button, input, summary" : "a, button, input, summary")
  ) {
    if (key.key === "Enter" || key.key === " ") focused.click();
  }
}

/** @param {{inputs: Input[]}} request */
function synthesize({ inputs }) {
  synthesizing = true;
  try {
    for (const input of inputs) {
      if (input.type === "text") synthesizeText(input.text);
      else if ("key" in input) synthesizeKey(input);
      else synthesizeMouse(input);
    }
  } finally {
    synthesizing = false;
  }
  return null;
}
