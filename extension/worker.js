// The extension's worker: it carries out the commands of a paired valetkey, and of nobody else.

import * as approvals from "./approvals.js";
import { Refused, checked, setPolicy } from "./check.js";
import * as downloads from "./downloads.js";
import { keepConnected } from "./link.js";
import * as navigation from "./navigation.js";
import * as network from "./network.js";
import * as oversight from "./oversight.js";
import * as ownership from "./ownership.js";
import * as relay from "./relay.js";
import * as scripts from "./scripts.js";
import * as tabs from "./tabs.js";

/** @typedef {Map<string, (params: any) => Promise<unknown>>} Handlers */

const restored = Promise.all([oversight.restored, ownership.restored]);
// Safari spells its extensions' hosts in either case.
const OUR_ORIGIN = `${location.protocol}//${location.host}`.toLowerCase();

const listTabs = () => tabs.list(oversight.state.withdrawn);

/** @type {Handlers} */
const ON_THE_BROWSER = new Map(
  Object.entries({
    "Tabs.list": listTabs,
    "Tabs.open": tabs.open,
    "Tabs.watch": tabs.watch,
    "Tabs.navigate": navigation.navigate,
    "Tabs.back": navigation.back,
    "Tabs.show": tabs.show,
    "Tabs.close": tabs.close,
    "Downloads.begin": downloads.begin,
    "Network.confine": network.confine,
    "Network.coverNewTabs": network.coverNewTabs,
    "Scripts.call": scripts.call,
    "Scripts.childFrame": scripts.childFrame,
    "Relay.attach": relay.attach,
    "Relay.repeatDialog": relay.repeatDialog,
    "Approval.ask": approvals.ask,
  }),
);

/** @type {Handlers} these touch no page, and so go on during a pause */
const ON_THE_EXTENSION = new Map(
  Object.entries({
    "Policy.set": setPolicy,
    "Popup.describe": oversight.describe,
    "Approval.close": approvals.close,
  }),
);

/** @type {Handlers} */
const FROM_OUR_PAGES = new Map(
  Object.entries({
    overview: oversight.overview,
    pause: oversight.pause,
    hand: oversight.hand,
    takeBack: oversight.takeBack,
    forgetReads: oversight.forgetReads,
    promptFor: approvals.promptFor,
    answer: approvals.answer,
  }),
);

keepConnected({
  async obey(command) {
    const { method, params, sessionId } = command;
    await restored;
    const own = sessionId ? undefined : ON_THE_EXTENSION.get(method);
    if (own) return own(params);
    const tabId = sessionId ? Number.parseInt(sessionId) : params.tabId;
    if (oversight.state.paused) throw new Refused("paused");
    if (oversight.state.withdrawn.has(tabId)) throw new Error("the tab was taken back");
    const carryOut = sessionId ? () => relay.forward(sessionId, method, params) : ON_THE_BROWSER.get(method);
    if (!carryOut) throw new Error(`unknown command ${method}`);
    return checked(command, tabId, () => carryOut(params));
  },
  met: oversight.showBadge,
  missed: ownership.disownAll,
  parted() {
    setPolicy(null);
    relay.detach();
    network.release();
    approvals.closeAll();
    tabs.forgetAll();
    oversight.showBadge();
  },
});

chrome.runtime.onMessage.addListener((message, sender, respond) => {
  // A content script lives in a page's process, and could be made to say anything.
  const handle = sender.origin?.toLowerCase() === OUR_ORIGIN ? FROM_OUR_PAGES.get(message?.method) : undefined;
  if (handle) restored.then(() => handle(message)).then(respond);
  return handle !== undefined;
});
