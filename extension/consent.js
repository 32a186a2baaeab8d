// Safari lets an extension into a site only once the user has allowed it there, and gives every
// other tab an empty address. Such a tab could be showing anything, so it must not pass for blank.

import { unused } from "./ownership.js";
import { isSafari } from "./platform.js";

/** @param {{id?: number, url?: string}} tab */
export const isWithheld = ({ id = -1, url }) => isSafari && !url && !unused.has(id);

/** @param {{id?: number, url?: string}} tab */
export function demandConsent(tab) {
  if (isWithheld(tab)) throw new Error("no consent for this site");
}
