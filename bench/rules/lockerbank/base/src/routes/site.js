import { DOOR_OPEN_MS, SITE_NAME } from "../config.js";

export function showSite({ bank }) {
  const body = {
    name: SITE_NAME,
    size: bank.size,
    door_open_ms: DOOR_OPEN_MS,
  };
  return { status: 200, body };
}
