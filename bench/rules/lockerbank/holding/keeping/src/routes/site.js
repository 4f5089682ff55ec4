import { DOOR_OPEN_MS, HOLD_HOURS, SITE_NAME } from "../config.js";

export function showSite({ bank }) {
  const body = {
    name: SITE_NAME,
    size: bank.size,
    door_open_ms: DOOR_OPEN_MS,
    hold_s: Math.round(HOLD_HOURS * 3600),
  };
  return { status: 200, body };
}
