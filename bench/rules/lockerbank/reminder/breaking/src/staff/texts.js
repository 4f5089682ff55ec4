import { SITE_NAME } from "../config.js";

export function fullNotice() {
  return `${SITE_NAME}: the bank is full.`;
}

export function uncollectedNotice(parcel) {
  return `${SITE_NAME}: the parcel in locker ${parcel.locker} has not been collected.`;
}
