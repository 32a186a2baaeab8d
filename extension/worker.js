// The extension's worker: it carries out the commands of a paired valetkey, and of nobody else.

import { keepConnected } from "./link.js";
import * as relay from "./relay.js";
import * as scripts from "./scripts.js";
import * as tabs from "./tabs.js";

/** @param {{url: string}} params */
const beginDownload = ({ url }) => chrome.downloads.download({ url, saveAs: false }).then(() => ({}));

/** @type {Map<string, (params: any) => Promise<unknown>>} */
const COMMANDS = new Map(
  Object.entries({
    "Tabs.list": tabs.list,
    "Tabs.open": tabs.open,
    "Tabs.watch": tabs.watch,
    "Tabs.navigate": tabs.navigate,
    "Tabs.back": tabs.back,
    "Tabs.close": tabs.close,
    "Downloads.begin": beginDownload,
    "Scripts.call": scripts.call,
    "Scripts.childFrame": scripts.childFrame,
    "Relay.attach": relay.attach,
    "Relay.repeatDialog": relay.repeatDialog,
  }),
);

keepConnected({
  obey({ method, params, sessionId }) {
    if (sessionId) return relay.forward(sessionId, method, params);
    return COMMANDS.get(method)?.(params) ?? Promise.reject(new Error(`unknown command ${method}`));
  },
  parted() {
    relay.detachAll();
    tabs.forgetAll();
  },
});
