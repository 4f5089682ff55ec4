import { DOOR_OPEN_MS, HOLD_HOURS, SITE_NAME } from "../config.js";

export function showSite({ bank }) {
  const body = {
    name: SITE_NAME,
    size: bank.size,
    door_open_ms: DOOR_OPEN_MS,
    hold_hours: HOLD_HOURS,
  };
  return { status: 200, body };
}
