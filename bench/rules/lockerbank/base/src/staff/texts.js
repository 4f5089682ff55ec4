import { SITE_NAME } from "../config.js";

export function fullNotice() {
  return `${SITE_NAME}: the bank is full.`;
}
