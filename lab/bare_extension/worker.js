// The benchmark's task with the least that an extension can do in a background tab: trusted input,
// and each page's text. There is no server, no policy, no check of an act and no outline.

/** @param {{site: string, turns: string}} addresses */
async function takeTurns({ site, turns }) {
  const tab = { tabId: (await chrome.tabs.create({ url: "about:blank", active: false })).id };
  /** @type {(method: string, params?: Record<string, unknown>) => Promise<any>} */
  const send = (method, params) => chrome.debugger.sendCommand(tab, method, params);
  /** @type {(expression: string) => Promise<any>} */
  const evaluate = async (expression) =>
    (await send("Runtime.evaluate", { expression, returnByValue: true })).result.value;
  let loaded = () => {};
  chrome.debugger.onEvent.addListener((_, method) => void (method === "Page.loadEventFired" && loaded()));
  /** @param {() => Promise<unknown>} leave */
  const load = async (leave) => {
    await Promise.all([new Promise((resolve) => (loaded = () => resolve(null))), leave()]);
    return evaluate("document.body.innerText");
  };
  /** @param {string} selector */
  const click = async (selector) => {
    const { x, y } = await evaluate(`document.querySelector("${selector}").getBoundingClientRect().toJSON()`);
    const press = { x: x + 5, y: y + 5, button: "left", clickCount: 1 };
    await Promise.all(
      ["mousePressed", "mouseReleased"].map((type) => send("Input.dispatchMouseEvent", { ...press, type })),
    );
  };
  /** @type {(selector: string, text: string) => Promise<void>} */
  const type = async (selector, text) => {
    await evaluate(`document.querySelector("${selector}").select()`);
    await send("Input.insertText", { text });
  };
  const submit = () => load(() => click("button"));

  await chrome.debugger.attach(tab, "1.3");
  // A background tab needs these two to take input and to draw; the rest tell when a page is done.
  await send("Emulation.setFocusEmulationEnabled", { enabled: true });
  await send("Page.startScreencast", { format: "jpeg", quality: 1, maxWidth: 16, maxHeight: 16 });
  for (const domain of ["Page", "Network"]) await send(`${domain}.enable`);
  for (let report = ""; ;) {
    const key = await (await fetch(turns, { method: "POST", body: report })).text();
    await load(() => send("Page.navigate", { url: `${site}/app?home` }));
    const began = performance.now();
    await load(() => send("Page.navigate", { url: `${site}/signup?id=${key}` }));
    await type("#name", "Ada Byron");
    await type("#email", "ada.example.org");
    await submit();
    await type("#email", "ada@example.org");
    await submit();
    await evaluate("plan.value = 'Team'");
    await click("#terms");
    await submit();
    await submit();
    report = `${performance.now() - began}`;
  }
}

fetch("addresses.json")
  .then((answer) => answer.json())
  .then(takeTurns);
